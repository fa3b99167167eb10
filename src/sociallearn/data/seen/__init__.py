"""What each individual had seen, in each of the ways that a study can say it."""

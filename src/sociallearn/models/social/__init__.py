"""Social rules, one to a file."""

"""A task's description to a schedule of groups, options and payoffs."""

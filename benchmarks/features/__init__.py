"""The features that are timed, one module for each part of the work."""

"""The two reproductions, written on the public API."""

"""The oTree project: writing, serving and exporting it."""

"""A real study as a design: its own schedule, with the choices drawn anew."""

"""Whether a fit's social parameters mean what they seem to: the checks that need no simulation."""

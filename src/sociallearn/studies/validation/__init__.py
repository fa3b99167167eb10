"""Whether a fit's social estimates mean what they seem to, by several checks of one protocol."""

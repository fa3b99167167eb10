"""What users hold: models, fits, simulations and comparisons."""

"""Formulas, priors, binding and transforms. Nothing here knows of learning."""

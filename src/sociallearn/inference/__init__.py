"""The log density, sampling, diagnostics and predictive scores."""

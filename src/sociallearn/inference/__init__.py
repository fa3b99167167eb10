"""The likelihood, the posterior, the sampler and its diagnostics."""

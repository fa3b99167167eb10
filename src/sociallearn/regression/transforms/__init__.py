"""From the sampler's unconstrained position to the parameter vector, with its prior."""

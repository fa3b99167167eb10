"""A Markov chain for hierarchical models: a state, and kernels that each leave the posterior as
it is. A kernel is one file, with its settings, a way to learn them, and a compiled `step`."""

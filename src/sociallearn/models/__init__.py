"""Learning rules, social rules, formulas, priors and the Conspecific Cue Model."""

"""Learning rules, social rules, the step that composes them, and the Conspecific Cue Model."""

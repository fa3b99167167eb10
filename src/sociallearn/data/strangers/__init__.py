"""The same choices, with what each individual saw replaced by what a stranger saw."""

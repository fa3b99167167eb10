"""The same models written with other tools, to be timed beside the product."""

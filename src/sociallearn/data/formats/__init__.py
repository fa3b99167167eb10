"""Each kind of file to its cells, before any of them is interpreted."""

"""The words in which both reproductions judge a claim."""

HOLDS, FAILS, UNDECIDED = "holds", "fails", "undecided"

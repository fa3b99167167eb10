"""What follows from a fit's draws: predictions, summaries, scores and storage."""

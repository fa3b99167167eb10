"""Power, recovery and checks, on one resumable runner."""

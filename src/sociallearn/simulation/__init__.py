"""Agents playing schedules, and predictive checks."""

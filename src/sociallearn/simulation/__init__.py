"""Agents playing schedules."""

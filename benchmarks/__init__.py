"""Timings and long statistical checks, each run as `python -m benchmarks.NAME`."""

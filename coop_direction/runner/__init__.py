"""Starts the processes of a run, and keeps their traffic apart from real robots."""

"""The vectorised engine: all robots, and many trials, in each array operation."""

"""Where a robot is, and whether that can be believed."""

"""What a robot's own instruments say, and how far to trust them."""

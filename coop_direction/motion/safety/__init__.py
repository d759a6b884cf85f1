"""What a robot is allowed to do, whatever it wishes."""

"""Where a robot wishes to go. Nothing here can make it unsafe."""

"""What the swarm has measured: the shared samples, their map, and where the source is."""

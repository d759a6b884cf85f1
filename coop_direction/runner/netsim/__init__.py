"""A swarm with each robot on a host of its own, over a network that loses packets and splits."""

"""An operator's orders, and how a swarm comes to agree on them."""

"""LOBPCG as one agent sees it. The swarm's tree and the matrix solver both run it."""

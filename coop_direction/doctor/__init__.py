"""Names what is wrong with a live swarm, from a snapshot of it. No I/O happens here."""

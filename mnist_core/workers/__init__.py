"""Training in the background: whose turn it is, and the process that does the work."""

"""A tab's one connection: its messages, and both of its ends."""

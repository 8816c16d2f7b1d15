"""A network described once, as data, and everything derived from that description."""

"""Many people on one server: who they are, their board, their hand-ins and their disk."""

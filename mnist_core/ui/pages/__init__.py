"""One file a page: how it is laid out, and what fills its slots."""

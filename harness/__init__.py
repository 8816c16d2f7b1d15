"""What the tests and the benchmarks share: a real server, a browser, and made-up pictures."""

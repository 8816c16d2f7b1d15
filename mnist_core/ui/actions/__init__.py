"""What buttons do. Each action names its target, so it is safe twice or from a stale tab."""

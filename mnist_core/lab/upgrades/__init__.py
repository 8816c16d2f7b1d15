"""From each stored format to the next. Every step can be repeated, so a crash loses nothing."""

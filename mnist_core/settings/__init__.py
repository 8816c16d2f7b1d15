"""All that decides a run: the rules for each setting, the presets, and links."""

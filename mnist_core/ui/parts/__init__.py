"""What several pages are made of: controls, charts and the stage."""

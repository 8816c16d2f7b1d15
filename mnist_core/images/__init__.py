"""Pixels: opening a picture, finding its ink, and framing ink as a 28×28 image."""

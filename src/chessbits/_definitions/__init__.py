"""Definitions that a problem shares with its fallbacks. This is the lowest layer."""

"""Cached steps, and where they run. Nothing here knows about radar."""

"""Intervals, claims, the page and the scorecard. Nothing here knows about radar."""

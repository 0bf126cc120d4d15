"""Readers of Glasgow files and of recordings archives."""

"""Readers of the ROD2021 download, of trained weights and of concept sets."""

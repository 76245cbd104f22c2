"""Readers that keep the file's order."""

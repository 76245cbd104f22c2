"""Readers and exporters."""

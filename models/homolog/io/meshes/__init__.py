"""Readers of meshes and clouds."""

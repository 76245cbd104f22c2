"""Correspondence between two meshes, point sets or images."""

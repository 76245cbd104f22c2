"""Surfaces, given as meshes or dense clouds: Bending Graphs, then a deformation fit."""

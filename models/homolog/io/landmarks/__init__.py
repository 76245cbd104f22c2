"""Landmark files of 3D Slicer, MeshLab, Scalismo, the tps programs and spreadsheets."""

from homolog.io.landmarks.formats import LANDMARK_SUFFIXES, Landmarks, load_landmarks, read_landmarks, write_landmarks

__all__ = ["LANDMARK_SUFFIXES", "Landmarks", "load_landmarks", "read_landmarks", "write_landmarks"]

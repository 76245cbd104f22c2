"""Laying one surface on another, rigidly or by bending it."""

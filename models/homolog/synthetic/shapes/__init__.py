"""Families of generated shapes whose vertices correspond. Shapes are modelled with x left, y up and z forward."""

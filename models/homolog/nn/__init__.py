"""Torch parts that two or more matchers share."""

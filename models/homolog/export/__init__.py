"""The result archive, and every other format that a result is saved in."""

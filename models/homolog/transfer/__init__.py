"""What a map carries across: values, landmarks and the shape itself."""

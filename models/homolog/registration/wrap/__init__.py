"""The wrap: a fold-free deformation of a template onto a scan, started from a map between them."""

"""What people do with a map: correct it, carry things across it, and repeat it over many targets."""

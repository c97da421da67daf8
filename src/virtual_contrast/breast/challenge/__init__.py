"""A breast method as a Grand Challenge container."""

"""The two sides of each stage."""

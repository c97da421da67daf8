"""Reader studies: blinded pages for people to rate images on, and their statistics."""

"""Guard: conformal flags for missed enhancement. Needs no network."""

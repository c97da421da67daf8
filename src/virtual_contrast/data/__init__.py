"""Images with their geometry, case sheets, layouts, splits and phantoms."""

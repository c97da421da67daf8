"""Finding cases in the folders that data sets come in. No image is opened."""

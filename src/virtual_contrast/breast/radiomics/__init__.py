"""The metrics that need pyradiomics: the two classifiers' AUROCs, and the FRD."""

"""The brain's three nnU-Nets: the prior, the score and the reader."""

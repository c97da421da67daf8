"""Devices, the training loop and tiled inference, for any organ."""

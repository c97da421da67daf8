"""The adapter to nnU-Net v2: its planner, networks, loss and augmentation."""

"""The architectures that breast methods are made of."""

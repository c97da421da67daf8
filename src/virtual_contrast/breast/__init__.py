"""A post-contrast breast slice from a pre-contrast one."""

"""The default network, and everything that fits it."""

"""One record for each architecture, with its network and everything that fits it."""

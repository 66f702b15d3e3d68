"""The paper's network, its dense control, and their training loop."""

"""What the pages share: the model, the address, pickers, charts and tables."""

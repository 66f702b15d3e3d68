"""Why the model predicts what it does. Every analysis returns a table."""

"""Training as a job that can be watched, stopped and resumed."""

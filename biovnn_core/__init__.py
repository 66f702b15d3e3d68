"""Predict and explain cancer gene dependencies with a network wired like Reactome."""

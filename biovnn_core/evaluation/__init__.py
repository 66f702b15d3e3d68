"""Metrics, baselines and controls, always on held-out lines."""

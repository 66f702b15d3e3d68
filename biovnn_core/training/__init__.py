"""From a cohort to fitted networks: selection, splits, fitting and background runs."""

"""From a cohort to a model: selection, splits and the pipeline."""

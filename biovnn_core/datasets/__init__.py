"""Where cohorts come from: DepMap's releases, their downloads, and the simulated cohort."""

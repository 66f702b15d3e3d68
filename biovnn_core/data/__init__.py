"""Tables as measurements, outcomes and lines, and the cohort that joins them."""

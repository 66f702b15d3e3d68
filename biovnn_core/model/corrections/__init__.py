"""What sets a new sample apart from cell lines given as TPM, found and taken out for each sample on its own."""

"""Users' files, gene names, Reactome, DepMap and the demo cohort."""

"""What is known before any measurement: gene names, pathways, reactions and drugs."""

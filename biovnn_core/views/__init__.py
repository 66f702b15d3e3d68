"""Each view, assembled once: a model and some choices in, a chart or a table out."""

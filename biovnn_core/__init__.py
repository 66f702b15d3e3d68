"""Predict and explain cancer gene dependencies with a network wired like Reactome.

>>> import biovnn_core as biovnn
>>> model = biovnn.train(biovnn.read_cohort("expression.csv", "dependency.csv"))
>>> model.predict("my_samples.csv")
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that the command line's help does not wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

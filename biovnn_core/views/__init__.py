"""Each view, assembled once: a model and some choices in, a chart or a table out.

Pages, commands and reports all call these. Names come in resolved (see ``names``), and any choice after the gene or
sample has a default. A view with nothing in it has an empty table, and its caption says why.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

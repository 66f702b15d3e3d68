"""The architectures, by the names that settings give them."""

from biovnn_core.architectures.additive import ADDITIVE
from biovnn_core.architectures.paper import DENSE, PAPER

ARCHITECTURES = {"additive": ADDITIVE, "paper": PAPER, "dense": DENSE}

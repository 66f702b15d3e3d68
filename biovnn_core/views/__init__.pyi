from . import genes as genes
from . import groups as groups
from . import names as names
from . import pathways as pathways
from . import reactions as reactions
from . import readings as readings
from . import reports as reports
from . import samples as samples

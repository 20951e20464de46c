from .fitting import fit as fit
from .shards import split as split

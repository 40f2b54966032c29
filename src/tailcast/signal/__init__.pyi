from .embedding import embed as embed
from .neighbours import NeighbourTree as NeighbourTree

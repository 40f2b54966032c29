from .embedding import embed as embed
from .neighbours import NeighbourTree as NeighbourTree
from .autoregression import Autoregression as Autoregression
from .autoregression import burg as burg
from .autoregression import yule_walker as yule_walker

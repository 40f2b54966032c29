from .climatology import Climatology as Climatology
from .mixture import Mixture as Mixture
from .persistence import Persistence as Persistence

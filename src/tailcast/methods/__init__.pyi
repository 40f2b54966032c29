from .analogues.explanation import LookAlikes as LookAlikes
from .analogues.explanation import look_alikes as look_alikes
from .analogues.method import Analogues as Analogues
from .climatology import Climatology as Climatology
from .mixture import Mixture as Mixture
from .persistence import Persistence as Persistence

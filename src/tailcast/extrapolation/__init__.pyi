from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .extrapolate import Extrapolation as Extrapolation
from .free_runs import free_run as free_run
from .harmonics.fitting import fit_harmonics as fit_harmonics
from .harmonics.waves import Harmonics as Harmonics
from .smoothing import collocate as collocate

from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .extrapolate import Extrapolation as Extrapolation
from .free_runs import free_run as free_run
from .harmonics import Harmonics as Harmonics
from .harmonics import fit_harmonics as fit_harmonics
from .smoothing import collocate as collocate

from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .free_runs import free_run as free_run
from .harmonics import fit_harmonics as fit_harmonics
from .result import Extrapolation as Extrapolation
from .smoothing import collocate as collocate
from .waves import Harmonics as Harmonics

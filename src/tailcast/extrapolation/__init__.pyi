from .harmonics import Harmonics as Harmonics
from .harmonics import fit_harmonics as fit_harmonics

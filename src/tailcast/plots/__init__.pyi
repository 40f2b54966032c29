from .extension import error_by_lead as error_by_lead
from .extension import extrapolation as extrapolation
from .history import timeline as timeline
from .verification import exceedance as exceedance
from .verification import reliability as reliability
from .verification import roc as roc
from .verification import value as value

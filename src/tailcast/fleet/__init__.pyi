from .runs import backtest as backtest
from .runs import fit as fit
from .runs import forecast as forecast
from .verification import verify as verify

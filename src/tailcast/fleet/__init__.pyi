from .runs import backtest as backtest
from .runs import forecast as forecast

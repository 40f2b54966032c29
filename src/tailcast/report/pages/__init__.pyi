from .backtest import backtest_page as backtest_page
from .backtest import repeatable_page as repeatable_page
from .contours import contours_page as contours_page
from .directions import directions_page as directions_page
from .network import network_page as network_page
from .outlook import outlook_page as outlook_page
from .return_levels import levels_page as levels_page

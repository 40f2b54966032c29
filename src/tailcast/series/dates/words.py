"""The words that stand in dates: months, weekdays and zones."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

# English, German, French, Spanish, Italian, Portuguese, Dutch, Scandinavian, Polish and Russian.
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari styczen stycznia январь января",
    "february februar fevrier febrero febbraio fevereiro februari luty lutego февраль февраля",
    "march marz maerz mrz mars marzo marco maart mrt marts marzec marca март марта",
    "april avril abril aprile kwiecien kwietnia апрель апреля",
    "may mai mayo maggio maio mei maj maja маи мая",
    "june juni juin junio giugno junho czerwiec czerwca июнь июня",
    "july juli juillet julio luglio julho lipiec lipca июль июля",
    "august aout agosto augustus augusti sierpien sierpnia август августа",
    "september septembre septiembre settembre setembro wrzesien wrzesnia сентябрь сентября",
    "october oktober octobre octubre ottobre outubro pazdziernika октябрь октября",
    "november novembre noviembre novembro listopada ноябрь ноября",
    "december dezember decembre diciembre dicembre dezembro desember grudzien grudnia "
    "декабрь декабря",
)
_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag "
    "lundi mardi mercredi jeudi vendredi samedi dimanche "
    "lunes martes miercoles jueves viernes sabado domingo "
    "lunedi martedi mercoledi giovedi venerdi sabato domenica "
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"
)
_FILLERS = "t st nd rd th er of at de del a um om kl uhr m 年 月 日 년 월 일 分 秒"
MORNING, AFTERNOON = ["am", "fm", "上午", "午前", "오전"], ["pm", "em", "下午", "午後", "오후"]

# Hours east of Greenwich. CST is taken as American; IST, which has three meanings, is left out.
_ZONES = """
    sst -11, hst hast -10, akst hdt -9, pst akdt -8, mst pdt -7, cst mdt -6, est cdt -5, ast edt -4,
    nst -3.5, adt -3, ndt -2.5, z ut utc gmt wet 0, bst west cet mez 1, cest mesz eet 2, eest msk 3,
    awst 8, jst kst 9, acst 9.5, aest chst 10, acdt 10.5, aedt 11, nzst 12, nzdt 13
"""
ZONE_HOURS = {
    name: float(hours) for *names, hours in map(str.split, _ZONES.split(",")) for name in names
}


def utc_offset(text: str) -> np.timedelta64:
    """Return the offset of a zone such as "CEST", "-0330" or "GMT+1"; NaT for other text."""
    hours = ZONE_HOURS.get(text.strip(" ()").lower())
    if signed := re.search(r"([-+])(\d\d?):?(\d\d)?", text):
        hours = int(f"{signed[1]}1") * (int(signed[2]) + int(signed[3] or 0) / 60)
    return np.timedelta64("NaT" if hours is None else round(hours * 60), "m")


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Return text in lower case, without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))


@lru_cache(maxsize=4096)
def month_number(word: str) -> int | None:
    """Return the month that a name or its first three letters or more stand for.

    >>> month_number("Sept"), month_number("März"), month_number("jui")
    (9, 3, None)
    """
    word = folded(word)
    months = [n for n, names in enumerate(_MONTHS, 1) if _starts_one(word, names)]
    return months[0] if len(word) >= 3 and len(months) == 1 else None


def is_filler(word: str) -> bool:
    """Tell whether a word adds nothing to a date: a weekday, "of", "th"."""
    word = folded(word)
    return word in _FILLERS.split() or (len(word) >= 2 and _starts_one(word, _WEEKDAYS))


def _starts_one(word: str, names: str) -> bool:
    return f" {word}" in f" {names}"

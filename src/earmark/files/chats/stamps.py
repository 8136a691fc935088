"""Dates and clock times as a phone of unknown language writes them."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

YEARS = range(2009, 2052)  # from WhatsApp's first; later ones of two digits are Buddhist
BUDDHIST_ERA = 543
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = (2, 1, 0), (2, 0, 1), (0, 1, 2)  # where year, month, day stand
HALVES = {"am": set(range(12)), "pm": set(range(12, 24))}

_DATE = r"(?P<a>\d{1,4})[^\d:]\s?(?P<b>\d{1,2})[^\d:]\s?(?P<c>\d{1,4})"
_CLOCK = r"(?P<hour>\d{1,2})(?:[:.]|\s?h\s?)(?P<minute>\d\d)(?:(?:[:.]|\s?min\s?)(?P<second>\d\d))?"
_DATE_FIRST = re.compile(rf"{_DATE}(?P<between>\D+){_CLOCK}(?P<beside>\D*)")
_CLOCK_FIRST = re.compile(rf"(?P<beside>\D{{0,12}}){_CLOCK}(?P<between>\D+){_DATE}\D?")
_DATE_IN_NAME = re.compile(r"[A-Z]-(20\d\d)-?(\d\d)-?(\d\d)-")

Order = tuple[int, int, int]


class Stamp(NamedTuple):
    date: tuple[int, int, int]  # as written, in an order that is not known yet
    hour: int
    minute: int
    second: int
    words: str  # what stands around the clock, such as "PM"
    is_date_first: bool


def parse_stamp(text: str) -> Stamp | None:
    """Digits may be of any script."""
    found = _DATE_FIRST.fullmatch(text) or _CLOCK_FIRST.fullmatch(text)
    if not found:
        return None
    a, b, c, hour, minute, second = (
        int(found[name] or 0) for name in ("a", "b", "c", "hour", "minute", "second")
    )
    if hour > 23 or minute > 59 or second > 59:
        return None
    words = f"{found['between']} {found['beside']}"
    return Stamp((a, b, c), hour, minute, second, words, found.re is _DATE_FIRST)


def read_times(stamps: Sequence[Stamp], files: Mapping[int, str]) -> dict[int, tuple[str, str]]:
    """For each of one log's stamps that has a file: its ISO 8601 time, and any doubt about it."""
    named = {row: _date_in_name(name) for row, name in files.items()}
    orders = _likeliest_orders(stamps, named)
    of_24_hours = {one.words for one in stamps if one.hour > 12}
    times = {}
    for row in files:
        stamp = stamps[row]
        # A date of another calendar fits no order, but the file's name is always Gregorian.
        days = {_as_date(stamp.date, order) or named[row] for order in orders}
        hours = {stamp.hour} if stamp.words in of_24_hours else _hours(stamp)
        if len(days) > 1:
            readings = " or ".join(sorted(map(str, filter(None, days))))
            times[row] = "", f"day and month cannot be told apart: sent on {readings}"
        elif (day := days.pop()) is None:
            times[row] = "", "its message has no readable date"
        elif len(hours) != 1:
            times[row] = str(day), "morning and afternoon cannot be told apart"
        else:
            times[row] = f"{day}T{hours.pop():02}:{stamp.minute:02}:{stamp.second:02}", ""
    return times


def _as_date(written: Sequence[int], order: Order) -> date | None:
    year, month, day = (written[place] for place in order)
    readings = (year, 2000 + year, year - BUDDHIST_ERA, 2500 + year - BUDDHIST_ERA)
    try:
        return date(next(one for one in readings if one in YEARS), month, day)
    except (StopIteration, ValueError):
        return None


def _date_in_name(name: str) -> date | None:
    found = _DATE_IN_NAME.search(name)
    return _as_date([int(part) for part in found.groups()], YEAR_FIRST) if found else None


def _likeliest_orders(stamps: Sequence[Stamp], named: Mapping[int, date | None]) -> list[Order]:
    """Those that leave the most dates valid, then agree most with the files' names, then go back
    in time least often."""
    written = {one.date for one in stamps}

    def fit(order: Order) -> tuple[int, int, bool, int]:
        dates = {one: _as_date(one, order) for one in written}
        days = [dates[one.date] for one in stamps]
        valid = list(filter(None, days))
        agreeing = sum(day is not None and days[row] == day for row, day in named.items())
        backward = sum(later < earlier for earlier, later in pairwise(valid))
        return len(valid), agreeing, order != YEAR_FIRST, -backward  # few write 22/12/31

    fits = {order: fit(order) for order in (DAY_FIRST, MONTH_FIRST, YEAR_FIRST)}
    return [order for order, value in fits.items() if value == max(fits.values())]


def _letters(text: str) -> list[str]:
    """The words of a text, in one spelling."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c if unicodedata.category(c)[0] in "LM" else " " for c in plain).split()


def _hours(stamp: Stamp) -> set[int]:
    """The hours of the day that a stamp can mean, by the longest run of words that names a time."""
    words = _letters(stamp.words)
    runs = ["".join(words[a:b]) for a, b in combinations(range(len(words) + 1), 2)]
    for run in sorted(runs, key=len, reverse=True):
        if hours := HALVES.get(run) or _day_periods().get(run):
            return hours & {stamp.hour % 12, stamp.hour % 12 + 12}
    return {stamp.hour}


@cache
def _day_periods() -> dict[str, set[int]]:
    """The hours that each language's words for a part of the day cover, from Unicode's CLDR."""
    from babel import Locale, localedata

    periods: dict[str, set[int]] = defaultdict(set)
    languages = [name for name in localedata.locale_identifiers() if len(name) == 2]
    for locale in map(Locale.parse, [*languages, "fil", "zh_Hant", "sr_Latn", "pt_PT"]):
        hours = dict(HALVES)
        for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
            if "from" in rule:
                start, stop = rule["from"] // 3600, rule["before"] // 3600
                hours[period] = {hour % 24 for hour in range(start, stop + 24 * (stop <= start))}
        for width in ("abbreviated", "wide"):
            for period, name in locale.day_periods["format"][width].items():
                periods["".join(_letters(name))] |= hours.get(period, set())
    return dict(periods)

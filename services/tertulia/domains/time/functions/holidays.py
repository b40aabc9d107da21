"""Holidays, on the days that the United States keeps them."""

from collections.abc import Callable
from datetime import date, timedelta
from enum import Enum

from dateutil.easter import easter

from tertulia.dataflow import Context, constants, function
from tertulia.domains.time.functions.dates import calendar_date, full_year, nextDayOfWeek
from tertulia.domains.time.values import DAY, DayOfWeek, Year

Rule = Callable[[int], date]
MONDAY = DayOfWeek.Monday


def _fixed(month: int, day: int) -> Rule:
    return lambda year: date(year, month, day)


def _first(weekday: DayOfWeek, month: int, from_day: int) -> Rule:
    """The third Monday of a month is the first from the 15th on."""
    return lambda year: nextDayOfWeek(date(year, month, from_day) - DAY, weekday)


def _from_easter(days: int) -> Rule:
    return lambda year: easter(year) + timedelta(days)


class Holiday(Enum):
    """The value is the spoken name."""

    rule: Rule

    def __new__(cls, spoken: str, rule: Rule) -> Holiday:
        holiday = object.__new__(cls)
        holiday._value_, holiday.rule = spoken, rule
        return holiday

    NewYearsDay = "New Year's Day", _fixed(1, 1)
    MLKDay = "Martin Luther King Day", _first(MONDAY, 1, 15)
    GroundhogDay = "Groundhog Day", _fixed(2, 2)
    ValentinesDay = "Valentine's Day", _fixed(2, 14)
    PresidentsDay = "Presidents' Day", _first(MONDAY, 2, 15)
    AshWednesday = "Ash Wednesday", _from_easter(-46)
    StPatricksDay = "Saint Patrick's Day", _fixed(3, 17)
    PalmSunday = "Palm Sunday", _from_easter(-7)
    GoodFriday = "Good Friday", _from_easter(-2)
    Easter = "Easter", _from_easter(0)
    EasterMonday = "Easter Monday", _from_easter(1)
    AprilFoolsDay = "April Fools' Day", _fixed(4, 1)
    EarthDay = "Earth Day", _fixed(4, 22)
    MothersDay = "Mother's Day", _first(DayOfWeek.Sunday, 5, 8)
    MemorialDay = "Memorial Day", _first(MONDAY, 5, 25)
    FlagDay = "Flag Day", _fixed(6, 14)
    FathersDay = "Father's Day", _first(DayOfWeek.Sunday, 6, 15)
    Juneteenth = "Juneteenth", _fixed(6, 19)
    IndependenceDay = "Independence Day", _fixed(7, 4)
    LaborDay = "Labor Day", _first(MONDAY, 9, 1)
    PatriotDay = "Patriot Day", _fixed(9, 11)
    ColumbusDay = "Columbus Day", _first(MONDAY, 10, 8)
    IndigenousPeoplesDay = "Indigenous Peoples' Day", _first(MONDAY, 10, 8)
    Halloween = "Halloween", _fixed(10, 31)
    ElectionDay = "Election Day", _first(DayOfWeek.Tuesday, 11, 2)
    VeteransDay = "Veterans Day", _fixed(11, 11)
    Thanksgiving = "Thanksgiving", _first(DayOfWeek.Thursday, 11, 22)
    BlackFriday = "Black Friday", _first(DayOfWeek.Friday, 11, 23)
    ChristmasEve = "Christmas Eve", _fixed(12, 24)
    Christmas = "Christmas", _fixed(12, 25)
    Kwanzaa = "Kwanzaa", _fixed(12, 26)
    NewYearsEve = "New Year's Eve", _fixed(12, 31)


constants(Holiday)


@function
def HolidayYear(holiday: Holiday, year: Year) -> date:
    return holiday.rule(calendar_date(full_year(year), 1, 1).year)


@function
def NextHolidayFromToday(context: Context, holiday: Holiday) -> date:
    return nextHoliday(context.now.date() - DAY, holiday)


@function
def nextHoliday(date: date, holiday: Holiday) -> date:
    found = holiday.rule(date.year)
    return found if found > date else holiday.rule(date.year + 1)


@function
def previousHoliday(date: date, holiday: Holiday) -> date:
    found = holiday.rule(date.year)
    return found if found < date else holiday.rule(date.year - 1)

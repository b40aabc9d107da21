"""A user's domain, known to the parser from its examples alone."""

from datetime import timedelta

from tertulia.dataflow import example, function


@function
def AddToList(item: str) -> str:
    return item


@function
def Switch(room: str, on: bool) -> str:
    return room


@function
def StartTimer(length: timedelta) -> timedelta:
    return length


@function
def Snooze(minutes: int) -> int:
    return minutes


@function
def Brew(seconds: int) -> int:
    return seconds


example("Brew the tea for three minutes", "(Yield (Brew 180L))")
example("Snooze the alarm for 5 minutes", "(Yield (Snooze 5L))")
example("Add milk to the shopping list", '(Yield (AddToList "milk"))')
example("We need to buy eggs", '(Yield (AddToList "eggs"))')
example("Turn on the light in the kitchen", '(Yield (Switch "kitchen" true))')
example("Turn off the light in the kitchen", '(Yield (Switch "kitchen" false))')
example("Set a timer for ten minutes", "(Yield (StartTimer (toMinutes 10)))")

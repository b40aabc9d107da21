"""Tests any component or service against the contract in proto/."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from tertulia_client.rpc import Fault


class Breach(Exception):
    """Of the contract."""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Breach(otherwise)


@dataclass(frozen=True)
class Verdict:
    check: str
    problem: str  # empty if it passed
    ms: int


async def judge(check: Callable[[], Awaitable[None]], seconds: float) -> Verdict:
    """A check is named by its docstring."""
    started, problem = time.perf_counter(), ""
    try:
        async with asyncio.timeout(seconds):
            await check()
    except Breach as breach:
        problem = str(breach)
    except Fault as fault:
        problem = f"{fault.code.name}: {fault}"
    except TimeoutError:
        problem = f"nothing came within {seconds:g} s"
    return Verdict(check.__doc__ or "", problem, round((time.perf_counter() - started) * 1000))

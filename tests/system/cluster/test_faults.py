import random

from benchmarks import faults


async def test_one_fault_of_each_kind_loses_and_doubles_nothing(tmp_path):
    dice = random.Random(7)
    ledger, problems = await faults.run(
        tmp_path, dice.sample([*faults.WEIGHTS], len(faults.WEIGHTS)), dice
    )
    assert problems == []
    assert all(ledger.bookings.values())

import asyncio
import threading

from tertulia.mesh.workers import Priority, Workers


async def test_replies_go_first_and_cancelled_work_never_runs():
    workers, gate, done = Workers(threads=1), threading.Event(), []
    blocking = asyncio.create_task(workers.run(Priority.REPLY, gate.wait))
    order = [Priority.PARTIAL, Priority.PLAYBACK, Priority.REPLY, Priority.REPLY]
    tasks = [asyncio.create_task(workers.run(p, done.append, p)) for p in order]
    await asyncio.sleep(0)
    tasks.pop().cancel()
    assert await workers.run(Priority.BACKGROUND, len, "has its own thread") == 18
    gate.set()
    await asyncio.gather(blocking, *tasks)
    assert done == [Priority.REPLY, Priority.PLAYBACK, Priority.PARTIAL]

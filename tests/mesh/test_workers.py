import asyncio
import threading

from tertulia.mesh.workers import Priority, Workers


async def test_replies_go_first_and_cancelled_work_never_runs():
    workers, gate, done = Workers(threads=1), threading.Event(), []
    blocking = asyncio.create_task(workers.run(Priority.RECOGNITION, gate.wait))
    order = [Priority.PARTIAL, Priority.PLAYBACK, Priority.RECOGNITION, Priority.RECOGNITION]
    tasks = [asyncio.create_task(workers.run(p, done.append, p)) for p in order]
    await asyncio.sleep(0)
    tasks.pop().cancel()
    for priority in Priority.REPLY, Priority.BACKGROUND:
        assert await workers.run(priority, len, "has its own thread") == 18
    gate.set()
    await asyncio.gather(blocking, *tasks)
    assert done == [Priority.RECOGNITION, Priority.PLAYBACK, Priority.PARTIAL]

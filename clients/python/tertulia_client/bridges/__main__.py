"""python -m tertulia_client.bridges"""

import argparse
import asyncio
import sys
from contextlib import suppress
from dataclasses import fields

from tertulia_client import v1
from tertulia_client.bridges.bridge import Bridge
from tertulia_client.bridges.leolani import LeolaniBackend
from tertulia_client.bridges.ros import Rosbridge, Topics
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Fault, Remote


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m tertulia_client.bridges")
    robots = parser.add_subparsers(dest="robot", required=True)
    leolani = robots.add_parser("leolani", help="Leolani's backend, on Pepper or NAO")
    ros = robots.add_parser("ros", help="ROS 2, through rosbridge")
    for robot, example in ((leolani, "http://pepper.local:8000"), (ros, "ws://localhost:9090")):
        robot.add_argument("url", help=f"such as {example}")
        robot.add_argument("--connect", required=True, help="a file from `tertulia devices add`")
        robot.add_argument("--speaker", default="", help="vouch for one person")
        robot.add_argument("--wake-name", default="")
        robot.add_argument("--frames-a-second", type=float, default=1, help="0 for no camera")
    leolani.add_argument("--gestures", action="store_true", help="act out the agent's emotion")
    ros.add_argument("--rate", type=int, default=16_000, help="of the audio topic")
    ros.add_argument("--channels", type=int, default=1)
    for topic in fields(Topics):
        ros.add_argument(f"--{topic.name}", default=topic.default, metavar="TOPIC")
    return parser.parse_args()


async def run(given: argparse.Namespace) -> None:
    async with Remote(Pairing.load(given.connect)) as remote:
        bridge = Bridge(remote, speaker=given.speaker, wake_name=given.wake_name)
        if given.robot == "leolani":
            await LeolaniBackend(bridge, given.url, given.frames_a_second, given.gestures).run()
        else:
            topics = Topics(*(getattr(given, topic.name) for topic in fields(Topics)))
            microphone = v1.AudioFormat(sample_rate=given.rate, channels=given.channels)
            await Rosbridge(bridge, given.url, topics, microphone, given.frames_a_second).run()


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(run(parse_arguments()))
    except (Fault, OSError, ValueError) as error:
        sys.exit(f"tertulia: {error}")

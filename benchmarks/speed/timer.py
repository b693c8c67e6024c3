"""The time of whole commands."""

import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Seconds(NamedTuple):
    wall: float
    cpu: float

    @staticmethod
    def median(times: "Sequence[Seconds]") -> "Seconds":
        return Seconds(*map(median, zip(*times, strict=True)))

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU)"


class Timer(NamedTuple):
    program: Path
    rounds: int

    def command(self, call: str) -> list[str]:
        return [str(self.program), *call.split()]

    def once(self, *commands: list[str]) -> Seconds:
        start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
        for command in commands:
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                sys.exit(f"{' '.join(command)} failed: {done.stderr}")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Seconds(time.monotonic() - start, cpu)

    def in_turn(self, *contenders: list[list[str]]) -> list[Seconds]:
        """The median time of each list of commands."""
        rounds = [[self.once(*commands) for commands in contenders] for _ in range(self.rounds)]
        return [Seconds.median(times) for times in zip(*rounds, strict=True)]

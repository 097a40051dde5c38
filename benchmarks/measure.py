"""How a benchmark times and reports. Each `bench_*.py` has a `measure(folder, options)` that yields `Ratio`s."""

import statistics
import time
from typing import NamedTuple


class Ratio(NamedTuple):
    label: str
    ours: float
    baseline: float
    at_most: float | None = None
    unit: str = "s"

    def __str__(self):
        ratio = self.ours / self.baseline
        line = f"{self.label:<66} {self.ours:8.2f} / {self.baseline:8.2f} {self.unit:<3} = {ratio:6.3f}"
        if self.at_most is None:
            return line
        return f"{line}  target {self.at_most:g}: {'met' if ratio <= self.at_most else 'MISSED'}"


def medians(*actions, rounds=5):
    """The median seconds of each action. They take turns, so that a busy moment slows them alike."""
    seconds = [[] for _ in actions]
    for _ in range(rounds):
        for action, taken in zip(actions, seconds, strict=True):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in seconds]

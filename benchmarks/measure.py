"""How a benchmark times and reports. Each `bench_*.py` has a `measure(folder, options)` that yields `Ratio`s."""

import operator
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from typing import NamedTuple


class Median(float):
    """The median of a figure that was taken once in each round."""

    def __new__(cls, rounds):
        median = super().__new__(cls, statistics.median(rounds))
        median.rounds = rounds
        return median


class Ratio(NamedTuple):
    """A machine's speed drifts, so two `Median`s are compared round by round, and the median of those ratios counts."""

    label: str
    ours: float
    baseline: float
    at_most: float | None = None
    unit: str = "s"

    def __str__(self):
        ours, baseline = (getattr(figure, "rounds", ()) for figure in (self.ours, self.baseline))
        is_paired = ours and len(ours) == len(baseline)
        ratios = list(map(operator.truediv, ours, baseline)) if is_paired else [self.ours / self.baseline]
        ratio = statistics.median(ratios)
        line = f"{self.label:<66} {self.ours:8.2f} / {self.baseline:8.2f} {self.unit:<3} = {ratio:6.3f}"
        if len(ratios) >= 5:
            line += " (half of the rounds: {0:.2f} to {2:.2f})".format(*statistics.quantiles(ratios))
        if self.at_most is None:
            return line
        return f"{line}  target {self.at_most:g}: {'met' if ratio <= self.at_most else 'MISSED'}"


class Trial(NamedTuple):
    """An action with work before and after it that is not timed."""

    run: Callable
    prepare: Callable = lambda: None
    is_done: Callable = lambda: True


class Metered:
    """An action that keeps the processor time of the programs that it waits for. That leaves out the servers."""

    def __init__(self, run):
        self._run, self._seconds = run, []

    def __call__(self):
        before = os.times()
        self._run()
        after = os.times()
        self._seconds.append(
            after.children_user + after.children_system - before.children_user - before.children_system
        )

    @property
    def median(self):
        return Median(self._seconds)


def peak_megabytes(command, env, folder=None):
    """Run a command that must succeed, and return the peak memory of its largest process."""
    # A child of this process would count our memory as its own.
    script = (
        "import os, sys; _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0); "
        "print(usage.ru_maxrss); sys.exit(bool(status))"
    )
    done = subprocess.run(
        ["python", "-S", "-c", script, *command],
        cwd=folder,
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return int(done.stdout.split()[-1]) / 1024


def medians(*actions, rounds=5):
    """The median seconds of each action. They take turns, so give those that are compared one after the other."""
    seconds = [[] for _ in actions]
    for _ in range(rounds):
        for action, taken in zip(actions, seconds, strict=True):
            trial = action if isinstance(action, Trial) else Trial(action)
            trial.prepare()
            start = time.perf_counter()
            trial.run()
            taken.append(time.perf_counter() - start)
            assert trial.is_done()
    return list(map(Median, seconds))

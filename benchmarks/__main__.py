"""Runs each benchmark, or those named, and prints its ratios beside their targets."""

import argparse
import importlib
import tempfile
from pathlib import Path

from support.environment import close_environment

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))

parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
parser.add_argument("--peer", type=Path, help="a checkout of cloud.terraform, to time in the same run")
parser.add_argument("--quick", action="store_true", help="end each benchmark within two minutes")
parser.add_argument("only", nargs="*", help=f"any of {', '.join(NAMES)}")
options = parser.parse_args()

close_environment()
for name in options.only or NAMES:
    with tempfile.TemporaryDirectory() as folder:
        for ratio in importlib.import_module(f"benchmarks.bench_{name}").measure(Path(folder), options):
            print(ratio, flush=True)

"""Fails if the last `pytest --cov` took too few branches. Coverage's own threshold counts plain lines as well."""

import json
import subprocess
import sys

REQUIRED_PERCENT = 85

if __name__ == "__main__":
    totals = json.loads(subprocess.check_output([sys.executable, "-m", "coverage", "json", "-q", "-o", "-"]))["totals"]
    percent = 100 * totals["covered_branches"] / totals["num_branches"]
    print(f"The unit tests take {percent:.1f}% of the pure layers' branches, and must take {REQUIRED_PERCENT}%.")
    sys.exit(percent < REQUIRED_PERCENT)

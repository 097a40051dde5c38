"""Fails if the last `pytest --cov` took too few branches. Coverage's own threshold counts plain lines as well."""

import json
import subprocess
import sys

REQUIRED_PERCENT = 85

if __name__ == "__main__":
    files = json.loads(subprocess.check_output([sys.executable, "-m", "coverage", "json", "-q", "-o", "-"]))["files"]
    percents = []
    for name, is_deploy in (("the pure layers", False), ("_deploy", True)):
        totals = [file["summary"] for path, file in files.items() if ("/_deploy/" in path) == is_deploy]
        percents.append(
            100 * sum(one["covered_branches"] for one in totals) / sum(one["num_branches"] for one in totals)
        )
        print(f"The tests take {percents[-1]:.1f}% of the branches of {name}, and must take {REQUIRED_PERCENT}%.")
    sys.exit(min(percents) < REQUIRED_PERCENT)

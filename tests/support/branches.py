"""Fails if the last `pytest --cov` took too few branches. Coverage's own threshold counts plain lines as well."""

import json
import subprocess
import sys

REQUIRED_PERCENT = {"the pure layers": 85, "_deploy": 75}
"""Only this process is measured, so what the tests reach through ansible-playbook does not count."""

if __name__ == "__main__":
    files = json.loads(subprocess.check_output([sys.executable, "-m", "coverage", "json", "-q", "-o", "-"]))["files"]
    lacking = False
    for name, required in REQUIRED_PERCENT.items():
        totals = [file["summary"] for path, file in files.items() if ("/_deploy/" in path) == (name == "_deploy")]
        percent = 100 * sum(one["covered_branches"] for one in totals) / sum(one["num_branches"] for one in totals)
        print(f"The tests take {percent:.1f}% of the branches of {name}, and must take {required}%.")
        lacking |= percent < required
    sys.exit(lacking)

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Options that the provisioning modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  once:
    description:
      - A label for this step, which then runs once for each machine. Give each step its own. In a loop, each item
        counts apart.
      - A marker is written after success, keyed by the label and C(tf_id) (without it, the host's name).
        So a replaced machine, or one booted from an image of another, runs the step again.
      - If another run is still running the script or command, this one waits for its end. To limit that wait, use
        Ansible's task keyword C(timeout). The lock ends with the script. A lock in the record, which C(local_exec)
        uses, runs out a minute after its runner has died.
      - With the variable C(handoff_adopt=true) the marker is written and nothing runs.
    type: str
  triggers:
    description: Any value. A step with O(once) runs again when it changes. Only its hash is stored.
    type: raw
"""

    TIMEOUT = r"""
options:
  timeout:
    description:
      - How long to keep trying to log in, in seconds or as a duration such as V(90s) or V(1h30m).
        After that the host is unreachable, with the last error. A host key that is not trusted ends the wait at once.
      - It does not limit a copy or a script.
    type: str
    default: 5m
"""

    COMMAND = r"""
options:
  creates:
    description: A path or pattern. If it exists, nothing runs.
    type: str
  removes:
    description: A path or pattern. Unless it exists, nothing runs.
    type: str
  stream:
    description:
      - Show lines of output as they come, unless the task has C(no_log). They do not pass through callback plugins.
    type: bool
    default: false
attributes:
  check_mode:
    support: full
    details: Runs nothing, and reports a change if the step is due.
  diff_mode:
    support: none
  idempotent:
    support: partial
    details: With O(once), O(creates) or O(removes).
"""

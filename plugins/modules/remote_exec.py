# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: remote_exec
short_description: Run scripts on a machine, as Terraform's remote-exec provisioner does
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Runs a script on a machine that has only a POSIX shell, or on Windows. Give one of O(inline), O(script) and
    O(scripts).
  - The script starts in the login folder with no terminal and no input. Only its user can read it, and it is always
    removed.
  - Neither the script nor the task's C(environment) appears on a command line.
  - Any exit status but 0 fails the task, 255 included. What the script leaves running in the background lives on.
extends_documentation_fragment:
  - handoff.terraform._attributes
  - handoff.terraform._step
  - handoff.terraform._step.command
  - handoff.terraform._step.timeout
notes:
  - A script takes one round trip. C(become) with a method other than C(sudo) adds several.
  - If the connection is cut, the host is unreachable, but the script goes on. It writes the marker of O(once) if it
    succeeds.
  - If the script's output fills the temporary folder, the script goes on to its end, and then the task fails.
  - An C(environment) that is larger than the system allows fails the task before anything runs. Linux allows 128 KiB
    for one value.
options:
  inline:
    description:
      - The lines of one script, for C(/bin/sh) unless the first is a C(#!) line.
      - Only the status of the last command counts. Begin with C(set -e) to stop at the first failure.
      - On Windows it is PowerShell, unless O(script_path) ends in C(.cmd) or C(.bat).
    type: list
    elements: raw
  script:
    description: A script on the controller, looked for as M(ansible.builtin.script) does. It takes no arguments.
    type: str
  scripts:
    description: Scripts to run in order, until one fails. Their output is joined.
    type: list
    elements: str
  script_path:
    description:
      - Where the script is put on the machine. C(%RAND%) becomes a random number.
      - By default, in a private folder below the machine's temporary one.
    type: str
"""

EXAMPLES = r"""
- name: Join the cluster, once for each machine
  handoff.terraform.remote_exec:
    inline:
      - set -e
      - consul join "$LEADER"
    once: join
  environment:
    LEADER: 10.0.0.10

- name: Install, with live output, and again for each new version
  handoff.terraform.remote_exec:
    scripts:
      - scripts/packages.sh
      - scripts/app.sh
    stream: true
    once: install
    triggers: "{{ app_version }}"
  become: true
"""

RETURN = r"""
rc:
  description: The exit status. V(0) if nothing ran.
  returned: unless the step could not be started
  type: int
stdout:
  description: Standard output as it was written, final newline included. C(stdout_lines) has it as a list.
  returned: with RV(rc)
  type: str
stderr:
  description: Standard error. C(stderr_lines) has it as a list.
  returned: with RV(rc)
  type: str
stdout_base64:
  description: The exact bytes of standard output.
  returned: when they are not UTF-8
  type: str
"""

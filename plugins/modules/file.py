# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: file
short_description: Copy files to a machine, as Terraform's file provisioner does
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Copies a file, a folder or text to a machine that has only a POSIX shell, or to Windows.
  - Sends only what differs, in a number of round trips that does not depend on the number of files.
  - Each file is replaced atomically, and keeps its mode and owner. Other files at the destination stay.
extends_documentation_fragment:
  - handoff.terraform._attributes
  - handoff.terraform._step
  - handoff.terraform._step.timeout
notes:
  - A small file, an unchanged upload and a O(once) step that is done each take one round trip. A folder takes at most
    two, and one more for about each 16 MiB (256 MiB over ssh, where large files are streamed). A missing parent folder
    or C(--diff) may add one, and C(become) with a method other than C(sudo) adds several.
  - Ansible asks ssh to compress, which is slow for data that is already compressed. For more than 16 MiB of such data,
    the module opens a second connection without compression, unless you have set C(ssh_args) or C(control_path).
  - If an upload is interrupted or fills the disk, the old files stay whole, and what has arrived is removed. After a
    cut connection the machine removes it by itself within 30 seconds, or 15 minutes with a C(become) method such as
    C(su). On Windows the folder C(.handoff-upload-*) stays.
options:
  source:
    description:
      - A file or folder on the controller, looked for as M(ansible.builtin.copy) does. Links are followed, and files
        that Ansible Vault encrypted are decrypted. Give this or O(content).
      - With a trailing slash, the contents of the folder go into O(destination).
      - Without one, the folder goes inside O(destination) if that exists. If not, it becomes O(destination), and later
        runs keep to that.
    type: str
  content:
    description: The exact text of the file. A list or map is written as JSON.
    type: raw
  destination:
    description:
      - The path on the machine. A relative one starts at the login folder, and a leading C(~) or C($HOME) is expanded.
        Missing parents are made.
      - With a trailing slash, a single file goes into that folder under its own name.
    type: str
    required: true
  mode:
    description:
      - The mode of every file, as octal digits in quotes, or V(preserve) for that of its source. Not for Windows.
      - By default a new file gets V(0644) and a new folder V(0755), less the umask.
    type: raw
  owner:
    description: The user, by name or number, who owns every file and the new folders of O(source). Not for Windows.
    type: str
  group:
    description: Likewise, the group.
    type: str
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
  idempotent:
    support: full
"""

EXAMPLES = r"""
- name: Copy the contents of a folder
  handoff.terraform.file:
    source: conf.d/
    destination: /etc/app/conf.d
  become: true

- name: Write a secret
  handoff.terraform.file:
    content: "{{ database_password }}"
    destination: ~/.app/password
    mode: "0600"
  no_log: true
"""

RETURN = r"""
destination:
  description: The absolute path that the source has on the machine.
  returned: unless O(once) held the step back
  type: str
changed_paths:
  description: The folders and files that were made or changed.
  returned: success
  type: list
  elements: str
"""

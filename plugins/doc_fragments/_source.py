# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that say where state is, shared by the inventory and the lookups."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements:
  - Python 3.11 or later
  - python-hcl2, to read a Terraform configuration
  - The SDK of the backend, such as boto3 for S3
options:
  project_path:
    description:
      - The Terraform, OpenTofu or Terragrunt folder. A list or a glob gives several.
      - Its backend is found in the init cache, else in the C(backend) or C(cloud) block, else it is local.
      - Relative paths start at the inventory file or, for a lookup, at the playbook. That folder is the default.
    type: list
    elements: str
  state_file:
    description:
      - A state file, or the saved result of C(show -json) or C(output -json). A list or a glob gives several.
      - Use it in place of O(project_path).
      - States of format 1 to 4 are read.
    type: list
    elements: str
  backend_type:
    description:
      - A backend, such as V(s3), V(azurerm) or V(cloud), to use in place of the one that the project declares.
    type: str
  backend_config:
    description:
      - Arguments of the backend, under Terraform's own names.
      - Without O(backend_type) they complete or replace the project's own, as C(init -backend-config) does.
    type: dict
  backend_config_files:
    description:
      - One or several HCL or JSON files of backend arguments. Later files win, and O(backend_config) wins over all.
    type: list
    elements: str
  workspace:
    description:
      - A workspace name, a glob, or a list of these.
      - The default is E(TF_WORKSPACE), else the workspace selected in the project, else V(default).
    type: list
    elements: str
  passphrase:
    description:
      - The passphrase of a state that OpenTofu encrypted, or a list of passphrases to try.
      - Those in E(TF_ENCRYPTION) and in the project's C(encryption) block are tried too.
    type: list
    elements: str
  binary_path:
    description:
      - The C(terraform) or C(tofu) program. It is run only for a backend, login or key that cannot be read directly.
      - By default it is looked for on E(PATH).
    type: str
  terragrunt:
    description:
      - Run C(terragrunt render) to find the backend of a Terragrunt unit. This executes the unit's C(run_cmd) calls.
      - Off by default, when the backend is taken from C(.terragrunt-cache).
      - Either way, a state in S3 is read with the unit's C(iam_role) or E(TG_IAM_ASSUME_ROLE), web identity included,
        and then with the backend's own role. An C(iam_role) that is an expression needs this option.
    type: bool
  request_timeout:
    description:
      - How long a backend's server may stay silent, in seconds or as a duration such as V(1m). The default is V(10s).
      - A request is tried three times if the server stays silent, or answers with status 429 or 5xx.
      - A download fails if less than 64 KiB arrive in four times this long, plus 5 seconds.
    type: str
  missing_state:
    description:
      - What a state that does not exist means, V(error) (the default) or V(empty). The latter suits a first deployment.
      - Denied access, a missing bucket and a damaged state are always errors.
    type: str
    choices: [error, empty]
  record:
    description:
      - Where to keep the record of deployments and finished steps, with the lease. By default it is beside the state.
      - Give a folder that every runner shares, or a map with C(backend_type) and C(backend_config). The type is one of
        V(s3), V(gcs), V(azurerm), V(consul), V(pg) and V(kubernetes). Several states can share one such place.
      - For deployments, the variable C(handoff_progress_path) wins over this. Lookups have no use for the record.
    type: raw
    version_added: 1.2.0
"""

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `ecs_desired_count` lookup."""

from __future__ import annotations

DOCUMENTATION = r"""
name: ecs_desired_count
short_description: The task count that an ECS service should keep through a deployment
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Returns the service's live desired count, so that a deployment does not undo what autoscaling did.
  - A service that is not deployed (no cluster, missing, C(INACTIVE) or C(DRAINING)) gives O(default), else O(minimum).
  - Every other failure, such as expired credentials or an unreachable endpoint, is an error and never a number.
  - A service with the C(DAEMON) strategy has no count to keep, and is an error.
  - An address follows C(moved) and C(import) blocks. One that the configuration does not declare is an error.
  - The C(id) of an C(import) block is worked out from C(terraform.tfvars), C(*.auto.tfvars), C(TF_VAR_name) and the
    defaults of variables. If that fails, it is an error. A C(-var) argument cannot be seen, so give the service's name
    while an import that depends on one is pending.
  - The state is read only for an address, and to check the name of a service that is not deployed.
requirements:
  - boto3
options:
  _terms:
    description:
      - Services, each a name, an ARN, or a Terraform address such as V(aws_ecs_service.api).
      - An ARN or an address brings its own cluster and region.
    type: list
    elements: str
    required: true
  cluster:
    description:
      - The name or ARN of the cluster.
      - Without it the service must be running in the cluster called C(default).
    type: str
  minimum:
    description: Raise the count to this.
    type: int
  maximum:
    description: Cut the count to this.
    type: int
  default:
    description: The count of a service that is not deployed.
    type: int
  must_exist:
    description:
      - With V(true), fail when a service is not deployed.
      - When it is not set, fail only if the state has a service that was probably meant. A service that the
        configuration is seen to add counts as new.
      - With V(false), take a service that is not deployed for a new one.
    type: bool
  autoscaling_bounds:
    description:
      - Also keep a live count within the service's scalable target, which wins over O(minimum) and O(maximum).
      - This needs the permission C(application-autoscaling:DescribeScalableTargets).
    type: bool
    default: false
  details:
    description: Return a dictionary that explains each count.
    type: bool
    default: false
  region:
    description: The AWS region. The default is E(AWS_REGION), else E(AWS_DEFAULT_REGION), else the profile's.
    type: str
    aliases: [aws_region]
  profile:
    description: The AWS profile. The default is E(AWS_PROFILE). It cannot be combined with O(access_key).
    type: str
    aliases: [aws_profile]
  endpoint_url:
    description: A URL to call in place of AWS. The default is E(AWS_URL), else E(AWS_ENDPOINT_URL).
    type: str
    aliases: [aws_endpoint_url]
  access_key:
    description: The access key ID. The default is E(AWS_ACCESS_KEY_ID), else E(AWS_ACCESS_KEY).
    type: str
    aliases: [aws_access_key, aws_access_key_id]
  secret_key:
    description: The secret access key. The default is E(AWS_SECRET_ACCESS_KEY), else E(AWS_SECRET_KEY).
    type: str
    aliases: [aws_secret_access_key, aws_secret_key]
  session_token:
    description: The token of temporary keys. The default is E(AWS_SESSION_TOKEN).
    type: str
    aliases: [aws_session_token]
  assume_role_arn:
    description: A role to assume before asking ECS.
    type: str
    aliases: [iam_role_arn]
  assume_role_external_id:
    description: The external ID that the role asks for.
    type: str
extends_documentation_fragment:
  - handoff.terraform._source
  - handoff.terraform._lookup
"""

EXAMPLES = r"""
- name: Keep the scaled count, and start a new service at 2
  ansible.builtin.set_fact:
    api_count: "{{ lookup('handoff.terraform.ecs_desired_count', 'api', cluster='shop-prod', minimum=2) | int }}"

- name: Explain the count of a service that the state knows
  ansible.builtin.debug:
    msg: "{{ lookup('handoff.terraform.ecs_desired_count', 'aws_ecs_service.api', details=true) }}"
"""

RETURN = r"""
_raw:
  description:
    - One count for each term, in order.
    - With O(details), a dictionary of C(desired_count), C(live_count), C(status), C(reason), C(service), C(cluster)
      and C(region).
  type: list
  elements: raw
"""

from typing import Any

from ..plugin_utils._ansible.compat import run_folder
from ..plugin_utils._ansible.lookup import Lookup
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._desired_count.counts import Counter
from ..plugin_utils._desired_count.options import read_options
from ..plugin_utils._desired_count.origins import remember_lookup
from ..plugin_utils._desired_count.project import ServiceProject


class LookupModule(Lookup):
    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        checked = read_options({name: value for name, value in options.items() if name != "source"})
        if not terms:
            raise HandoffError("No service is named. Give its name, ARN or Terraform address as a term.")

        def read_projects() -> list[ServiceProject]:
            return [
                ServiceProject(source, state, binary_path=self.deployed_binary(source))
                for source, state in self.read_states(options)
            ]

        counts = Counter(checked, read_projects, self.log).counts(terms)
        remember_lookup(run_folder(), counts)
        return [count._asdict() if checked.details else count.desired_count for count in counts]

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a conversion tells the user."""

from __future__ import annotations

from collections.abc import Iterable

from .files import DESTROY_FILES, INVENTORY, PLAYBOOK
from .state import DELETED
from .steps import ConvertedStep
from .variables import Variable

_NOTHING = "There are no provisioner blocks to convert."


def summarise(
    steps: list[ConvertedStep], problems: list[str], variables: dict[str, Variable], written: list[str]
) -> str:
    whole = [step for step in steps if not step.problem]
    supplied = [f"{name}: {variable.origin}" for name, variable in variables.items() if variable.supplied]
    sections = [
        f"Converted {len(whole)} of {len(steps)} provisioner blocks." if steps else _NOTHING,
        _section("Wrote:", written),
        _section("Not converted:", problems),
        _section("Supply these variables, from a vault or with -e (TF_VAR_ names work for var.*):", supplied),
        _section(
            "Delete these blocks, and then the connection blocks that are left without a provisioner:", _blocks(steps)
        ),
    ]
    if DELETED in variables:
        sections.append(f"Keep each null_resource and terraform_data, or list its address in the variable {DELETED}.")
    command = f"ansible-playbook -i {INVENTORY}"
    if any(not step.destroys for step in steps):
        sections += [
            "In the output folder, run this once, so that machines in service do not repeat their creation steps:\n"
            f"  {command} {PLAYBOOK} -e handoff_adopt=true",
            f"From then on, after each apply:\n  {command} {PLAYBOOK}",
        ]
    if any(name.endswith(tuple(DESTROY_FILES.values())) for name in written):
        then = f" {PLAYBOOK}" * any(not step.destroys for step in steps)
        sections.append(
            "Destroy-time steps run only if you apply and destroy through Ansible:\n"
            f"  {command} handoff.terraform.deploy{then}\n"
            f"  {command} handoff.terraform.destroy -e handoff_confirm_destroy=true"
        )
    return "\n\n".join(filter(None, sections))


def _blocks(steps: list[ConvertedStep]) -> list[str]:
    """A block of a module that is called twice may go only if both of its copies are converted."""
    failed = {step.provisioner.span.where for step in steps if step.problem}
    return [
        f'{where}: provisioner "{step.kind}" of {step.resource.type}.{step.resource.name}'
        for step in steps
        if (where := step.provisioner.span.where) not in failed
    ]


def _section(title: str, lines: Iterable[str]) -> str:
    listed = "".join(f"\n  {line}" for line in dict.fromkeys(lines))
    return listed and title + listed

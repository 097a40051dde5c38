# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a conversion tells the user."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._inventory.instances import RANDOM_IDS
from ..._provisioning.records import FOLDER
from ..._ssh.host_keys import PINS_FILE
from ..reading.results import NeededResult
from ..translating.connections import may_be_on
from ..translating.steps import ConvertedStep
from .files import INVENTORY, PLAYBOOK

_COMMAND = f"ansible-playbook -i {INVENTORY}"
_NEEDED = """\
Terraform needs the result of some provisioners while it applies, and the playbook runs too late for that.
Do not delete those yet. Keep them and take their resources out of the playbook, or apply what depends on
them from a project of its own. A time_sleep resource can replace a pause:"""
_ADOPT = f"""\
Before the next apply, run this in the output folder, so that instances in service do not repeat their steps:
  {_COMMAND} {PLAYBOOK} -e handoff_adopt=true
A tainted instance is not adopted, since its steps failed."""
_PROVISION = f"""\
After each apply, run this. Terraform's -parallelism is --forks here:
  {_COMMAND} {PLAYBOOK} --forks 10
If you rename one of these resources with a moved block, the playbook stops and says what to change."""
_SHARE = f"""\
Share the folder {FOLDER}/ that the playbook fills: commit it, or set handoff_provisioned_path.
A teammate or a CI runner that lacks it repeats these steps, even after adoption:"""
_HOST_KEYS = f"""\
Unlike Terraform, the playbook checks SSH host keys. Without a host_key it trusts a machine's key on first use, and
pins it in ~/.ansible/{PINS_FILE}. Keep that file between CI jobs.
It forwards the SSH agent only where a connection says agent = true. Add that if a step needs your keys, as
git clone may, and convert again."""


class Findings(NamedTuple):
    steps: list[ConvertedStep]
    unconverted: list[str]
    """The steps that have a problem, and the modules that could not be searched."""
    needed: list[NeededResult]
    supplied: list[str]
    moves: list[str]


def summarise(findings: Findings, written: list[str]) -> str:
    steps = findings.steps
    creates = any(not step.provisioner.destroys for step in steps)
    converted = f"Converted {sum(not step.problem for step in steps)} of {len(steps)} provisioner blocks."
    sections = [
        converted if steps else "There are no provisioner blocks to convert.",
        _section("Wrote:", written),
        _section("Not converted:", findings.unconverted),
        _section(_NEEDED, map(str, findings.needed)),
        _section("Supply these variables, from a vault or with -e:", findings.supplied),
        _section("Apply these moves first. The playbook stops while one is pending:", findings.moves),
        *_about_logins(steps),
        _ADOPT if creates else "",
        _section("Delete these blocks, and the connection blocks that are left without one:", _deletable(findings)),
    ]
    if any(step.provisioner.resource.type in RANDOM_IDS for step in steps):
        sections.append("Keep each null_resource and terraform_data: the steps run for its instances in the state.")
    if creates:
        local = [step.provisioner for step in steps if step.provisioner.kind == "local-exec"]
        sections += [_PROVISION, _section(_SHARE, (str(one) for one in local if not one.destroys))]
    if any(step.provisioner.destroys for step in steps):
        sections.append(
            "Destroy-time steps run only if you apply and destroy through Ansible:\n"
            f"  {_COMMAND} handoff.terraform.deploy{f' {PLAYBOOK}' if creates else ''}\n"
            f"  {_COMMAND} handoff.terraform.destroy -e handoff_confirm_destroy=true"
        )
    return "\n\n".join(filter(None, sections))


def _about_logins(steps: list[ConvertedStep]) -> list[str]:
    def switched_on(argument: str, variable: str) -> list[str]:
        given = (step.provisioner.connection.get(argument) for step in steps if variable in step.login)
        return [f"{value.span.where}: {argument} = {value.span.text}" for value in given if value and may_be_on(value)]

    return [
        _HOST_KEYS if any("ansible_ssh_extra_args" in step.login for step in steps) else "",
        _section("These connections forward the agent:", switched_on("agent", "ansible_ssh_extra_args")),
        _section("These do not check WinRM's certificate:", switched_on("insecure", "ansible_winrm_scheme")),
    ]


def _deletable(findings: Findings) -> list[str]:
    """A block of a module that is called twice may go only if both of its copies may."""
    needed = {result.resource for result in findings.needed}
    kept = {
        step.provisioner.block.span.where
        for step in findings.steps
        if step.problem or (step.provisioner.resource in needed and not step.provisioner.destroys)
    }
    return [str(step.provisioner) for step in findings.steps if step.provisioner.block.span.where not in kept]


def _section(title: str, lines: Iterable[str]) -> str:
    listed = "".join(f"\n  {line}" for line in dict.fromkeys(lines))
    return listed and title + listed

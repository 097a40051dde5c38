# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a conversion tells the user."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..._inventory.instances import PLAYBOOK_RESOURCE, RANDOM_IDS
from ..._provisioning.scope import overriding_name
from ..._ssh.host_keys import PINS_FILE
from ..reading.staying import Staying
from ..translating.connections import may_be_on
from ..translating.steps import ConvertedStep
from .files import INVENTORY, PLAYBOOK

_COMMAND = f"ansible-playbook -i {INVENTORY}"
_NEEDED = """\
Terraform reads what these playbooks print, and only the provider can give it that. Leave them in Terraform, which
--exclude confirms, or remove that use and convert again:"""
_DOWNLOADED = """\
These modules have provisioners that you cannot delete, since terraform init puts their files back. Fork the
module or copy it into the project, and convert again. Or leave it as it is, with --exclude module.NAME:"""
_UNCONVERTED = """\
Not converted. The playbook fails at such a step until you write it by hand. To leave it in Terraform instead,
convert again with --exclude and its resource's address:"""
_STAYING = "Keep these blocks. They stay in Terraform, and are not in the playbook:"
_BLOCKS = "these blocks, and the connection blocks that are left without one:"
_TRIGGERS = "these actions from their action_trigger blocks, and the blocks that are left without one:"
_RESOURCES = """\
Keep these resources, which say when a playbook is due, and give each ansible_playbook_binary = "true", so that
the provider no longer runs it:"""
_COMMANDS = "These still call ansible-playbook as a command, whose output is not a part of the run:"
_ADOPT = f"""\
Before the next apply, run this in the output folder, so that instances in service do not repeat their steps:
  {_COMMAND} {PLAYBOOK} -e handoff_adopt=true
A tainted instance is not adopted, since its steps failed."""
_NEEDS_DEPLOY = "This project needs {deploy} rather than a plain apply, which would not wait for the steps:"
_DEPLOY = f"""\
From then on, apply with this. Terraform's -var is handoff_variables, and its -parallelism is --forks:
  {_COMMAND} {{deploy}} --forks 10"""
_PROVISION = f"""\
If you apply elsewhere, run this after each apply:
  {_COMMAND} {PLAYBOOK} --forks 10"""
_VARIABLES = f"The steps use these variables. If you give a plain apply one with -var, give it to {PLAYBOOK} too:"
_HOST_KEYS = f"""\
Unlike Terraform, the playbook checks SSH host keys. Without a host_key it trusts a machine's key on first use, and
pins it in ~/.ansible/{PINS_FILE}. Keep that file between CI jobs.
It forwards the SSH agent only where a connection says agent = true. Add that if a step needs your keys, as
git clone may, and convert again."""


class Findings(NamedTuple):
    steps: list[ConvertedStep]
    unconverted: list[str]
    """The steps that have a problem, and the modules that could not be searched."""
    staying: Staying
    waiting: list[str]
    """What in Terraform may need the result of a step."""
    deploy: str
    """The name of the playbook that applies."""
    supplied: list[str]
    variables: list[str]
    """The variables of the root module that the creation steps use."""
    moves: list[str]


def summarise(findings: Findings, files: Mapping[Path, str | None]) -> str:
    steps, staying = findings.steps, findings.staying
    blocks = {step.provisioner: step for step in steps}
    creates, total = any(not block.destroys for block in blocks), len(blocks) + len(staying.reasons)
    converted = f"Converted {sum(not step.problem for step in blocks.values())} of {total} provisioner blocks"
    converted += " and playbooks." if any(one.is_of_the_provider for one in (*blocks, *staying.reasons)) else "."
    # While the playbook lacks a step it stops there, so no block can be spared.
    delete = "Delete nothing until all is converted. Then delete" if findings.unconverted else "Delete"
    resources = [str(one) for one in blocks if one.kind == PLAYBOOK_RESOURCE]
    sections = [
        converted if total else "There are no provisioner blocks to convert.",
        _section("Wrote:", (str(path) for path, text in files.items() if text is not None)),
        _section("Removed:", (str(path) for path, text in files.items() if text is None)),
        _section(_UNCONVERTED, findings.unconverted),
        _section(_DOWNLOADED, staying.downloaded),
        _section(_NEEDED, staying.needed),
        _section(_STAYING, (f"{step}: {reason}" for step, reason in staying.reasons.items())),
        _section("Supply these variables, from a vault or with -e:", findings.supplied),
        _section("Apply these moves first. The playbook stops while one is pending:", findings.moves),
        _section(_COMMANDS, (f"{step.provisioner}: {step.not_included}" for step in steps if step.not_included)),
        *_about_logins(steps),
        _ADOPT if creates else "",
        _section(f"{delete} {_BLOCKS}", (str(one) for one in blocks if not one.is_of_the_provider)),
        _section(f"{delete} {_TRIGGERS}", (str(one) for one in blocks if one.trigger)),
        _section(_RESOURCES, () if findings.unconverted else resources),
    ]
    if any(step.provisioner.resource.type in RANDOM_IDS for step in steps):
        sections.append("Keep each null_resource and terraform_data: the steps run for its instances in the state.")
    if creates:
        names = [f"var.{name}: -e {overriding_name(name)}=" for name in findings.variables]
        sections += [
            _DEPLOY.format(deploy=findings.deploy),
            _section(_NEEDS_DEPLOY.format(deploy=findings.deploy), findings.waiting),
            *([] if findings.waiting else [_PROVISION, _section(_VARIABLES, names)]),
        ]
    if any(step.provisioner.destroys for step in steps):
        sections.append(
            "Destroy-time steps run only if you apply and destroy through Ansible:\n"
            f"  {_COMMAND} {findings.deploy if creates else 'handoff.terraform.deploy'}\n"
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


def _section(title: str, lines: Iterable[str]) -> str:
    listed = "".join(f"\n  {line}" for line in dict.fromkeys(lines))
    return listed and title + listed

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A whole conversion: read the project, convert each block, write the files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._common.errors import HandoffError, listing
from .._configuration.graph import given
from .._configuration.modules import Module
from .._provisioning.moves import read_moves
from .reading.order import in_stages
from .reading.project import ConvertedProject
from .reading.provisioners import ProvisionedResource, provisioned_resources
from .reading.results import waiting_for
from .reading.staying import Staying
from .translating.secrets import Secrets
from .translating.steps import ConvertedStep, convert_resource, find_secrets
from .writing.files import Places, Stages, deploy_playbook, outdated_files, render
from .writing.summary import Findings, summarise


@dataclass
class Conversion:
    files: dict[Path, str | None]
    """The text of each file. None is for an earlier conversion's file, whose steps now stay in Terraform."""
    problems: list[str]
    """What is left for the user to do by hand."""
    summary: str

    def changes(self, *, force: bool) -> dict[Path, str | None]:
        """Return the files that are not yet as they should be."""
        changed = {path: text for path, text in self.files.items() if not _holds(path, text)}
        if not force and (taken := [str(path) for path in changed if path.exists()]):
            raise HandoffError(
                f"Nothing was written, since this would overwrite {listing(taken)}. "
                "Choose another output folder, or force it."
            )
        return changed

    def write(self, *, force: bool) -> None:
        changes = self.changes(force=force)
        try:
            for path in changes:
                path.parent.mkdir(parents=True, exist_ok=True)
            for path, text in changes.items():
                if text is None:
                    path.unlink()
                else:
                    path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise HandoffError(
                f"Cannot write {error.filename}: {error.strerror}. Choose another output folder."
            ) from None


def _holds(path: Path, text: str | None) -> bool:
    return text is not None and path.is_file() and path.read_bytes() == text.encode()


def convert(folder: Path, output: Path, variable_files: Sequence[Path], exclude: Sequence[str] = ()) -> Conversion:
    root = ConvertedProject(folder, variable_files).root
    resources = [resource for module in root.tree() for resource in provisioned_resources(module)]
    secrets, staying = find_secrets(resources), Staying(resources, exclude)
    creation = _stages(resources, staying, secrets, destroy=False)
    destruction = _stages(resources, staying, secrets, destroy=True)[::-1]
    steps = [step for stage in (*creation, *destruction) for converted in stage for step in converted.steps]
    created = [converted for stage in creation for converted in stage]
    addresses = [converted.resource.address for converted in created]
    findings = Findings(
        steps=steps,
        unconverted=[*(step.problem for step in steps if step.problem), *_missing_modules(root)],
        staying=staying,
        waiting=[line for converted in created if (line := waiting_for(converted.resource))],
        deploy=deploy_playbook(output),
        supplied=[line for step in steps if not step.problem for line in _to_supply(step, secrets)],
        variables=sorted({name for converted in created for name in converted.root_variables}),
        moves=[str(move) for move in read_moves(root) if any(map(move.undone_for, addresses))],
    )
    var_files = [os.path.relpath(path.resolve(), folder.resolve()) for path in variable_files]
    places = Places(output, os.path.relpath(folder.resolve(), output.resolve()), var_files)
    outdated = outdated_files(staying.reasons, output)
    texts = render(creation, destruction, places) if steps or outdated else {}
    files = {output / name: texts.get(name) for name in dict.fromkeys([*texts, *outdated])}
    problems = [*findings.unconverted, *staying.downloaded, *staying.needed]
    return Conversion(files, problems, summarise(findings, files))


def _stages(resources: list[ProvisionedResource], staying: Staying, secrets: Secrets, *, destroy: bool) -> Stages:
    steps = {one: [step for step in one.steps(destroy=destroy) if step not in staying.reasons] for one in resources}
    stages = in_stages([resource for resource in resources if steps[resource]])
    return [[convert_resource(steps[resource], secrets) for resource in stage] for stage in stages]


def _missing_modules(root: Module) -> Iterator[str]:
    for module in root.tree():
        for name, call in module.calls.items():
            if name not in module.children:
                problem = f"the module {name} is not on disk, so it was not searched"
                yield f"{call.span.where}: {problem}. Run `terraform get`, and convert again."


def _to_supply(step: ConvertedStep, secrets: Secrets) -> Iterator[str]:
    """Yield a line for each secret that the step had in its text, and for each variable that no file gives a value."""
    yield from (f"{name}: the text at {secrets.places[name]}" for name in step.supplied)
    for node in step.provisioner.variables:
        if not given(node.module, name := node.labels[0]):
            yield f"handoff_variables.{name}: var.{name}, unless TF_VAR_{name} gives it"

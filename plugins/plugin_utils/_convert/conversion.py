# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A whole conversion: read the project, convert each block, write the files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._common.errors import HandoffError, listing
from .._configuration.modules import Module
from .._provisioning.moves import read_moves
from .._provisioning.scope import overriding_name
from .reading.graph import uses
from .reading.inputs import inputs
from .reading.order import in_stages
from .reading.project import ConvertedProject, given
from .reading.provisioners import ProvisionedResource, provisioned_resources
from .reading.results import needed_result
from .translating.secrets import Secrets
from .translating.steps import ConvertedStep, convert_resource, find_secrets
from .writing.files import Places, Stages, render
from .writing.summary import Findings, summarise


@dataclass
class Conversion:
    files: dict[Path, str]
    problems: list[str]
    """What is left for the user to do by hand."""
    summary: str

    def changes(self, *, force: bool) -> dict[Path, str]:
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
                path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise HandoffError(
                f"Cannot write {error.filename}: {error.strerror}. Choose another output folder."
            ) from None


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


def convert(folder: Path, output: Path, variable_files: Sequence[Path]) -> Conversion:
    root = ConvertedProject(folder, variable_files).root
    resources = [resource for module in root.tree() for resource in provisioned_resources(module)]
    secrets = find_secrets(resources)
    creation, destruction = _stages(resources, secrets, destroy=False), _stages(resources, secrets, destroy=True)[::-1]
    steps = [step for stage in (*creation, *destruction) for converted in stage for step in converted.steps]
    created = [converted.resource for stage in creation for converted in stage]
    findings = Findings(
        steps=steps,
        unconverted=[*(step.problem for step in steps if step.problem), *_missing_modules(root)],
        needed=list(filter(None, map(needed_result, created))),
        supplied=[line for step in steps if not step.problem for line in _to_supply(step, secrets)],
        moves=[str(move) for move in read_moves(root) if any(move.undone_for(one.address) for one in created)],
    )
    var_files = [os.path.relpath(path.resolve(), folder.resolve()) for path in variable_files]
    places = Places(output, os.path.relpath(folder.resolve(), output.resolve()), var_files)
    files = {output / name: text for name, text in render(creation, destruction, places).items()} if steps else {}
    problems = [*findings.unconverted, *map(str, findings.needed)]
    return Conversion(files, problems, summarise(findings, list(map(str, files))))


def _stages(resources: list[ProvisionedResource], secrets: Secrets, *, destroy: bool) -> Stages:
    stages = in_stages([resource for resource in resources if resource.steps(destroy=destroy)])
    return [[convert_resource(resource, secrets, destroy=destroy) for resource in stage] for stage in stages]


def _missing_modules(root: Module) -> Iterator[str]:
    for module in root.tree():
        for name, call in module.calls.items():
            if name not in module.children:
                problem = f"the module {name} is not on disk, so it was not searched"
                yield f"{call.span.where}: {problem}. Run `terraform get`, and convert again."


def _to_supply(step: ConvertedStep, secrets: Secrets) -> Iterator[str]:
    """Yield a line for each secret that the step had in its text, and for each variable that no file gives a value."""
    yield from (f"{name}: the text at {secrets.places[name]}" for name in step.supplied)
    provisioner = step.provisioner
    resource, connection = provisioner.resource, {} if provisioner.kind == "local-exec" else provisioner.connection
    for argument in (*provisioner.arguments.values(), *connection.values()):
        for module, value in inputs(resource.module, argument, resource.block):
            for _, node in uses(module, value):
                if node and node.kind == "variable" and not given(module, name := node.labels[0]):
                    yield f"{overriding_name(name)}: var.{name}, unless TF_VAR_{name} or handoff_variables gives it"

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A whole conversion: read the project, convert each block, write the files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .._common.errors import HandoffError, listing
from .._hcl.expressions import Literal
from .connections import SECRET_ARGUMENTS, merged
from .expressions import translate
from .files import render
from .order import creation_order
from .project import ProvisionedResource, RootFolder
from .scope import Context
from .steps import ConvertedStep, convert_step
from .summary import summarise
from .variables import Variables
from .vendors import secret_arguments


@dataclass
class Conversion:
    files: dict[Path, str]
    problems: list[str]
    summary: str

    def changes(self, *, force: bool) -> dict[Path, str]:
        """The files that are not yet as they should be."""
        changed = {path: text for path, text in self.files.items() if not _holds(path, text)}
        if not force and (taken := [str(path) for path in changed if path.exists()]):
            raise HandoffError(
                f"Nothing was written, since this would overwrite {listing(taken)}. "
                "Choose another output folder, or force it."
            )
        return changed

    def write(self, *, force: bool) -> None:
        try:
            for path, text in self.changes(force=force).items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise HandoffError(
                f"Cannot write {error.filename}: {error.strerror}. Choose another output folder."
            ) from None


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


def convert(folder: Path, output: Path, variable_files: Sequence[Path]) -> Conversion:
    context = Context(RootFolder(folder, variable_files), output, translate)
    resources = creation_order(context.project)
    for resource in resources:
        _find_secrets(context, resource)
    known, steps = len(context.secrets), _steps(context, resources)
    if len(context.secrets) > known:  # An earlier step may hold the text of a secret that a later one revealed.
        context = replace(context, variables=Variables(), attributes=set())
        steps = _steps(context, resources)
    problems = [step.problem for step in steps if step.problem] + [
        f"{call.span.where}: the module {name} is not on disk, so it was not searched. Run `terraform get`."
        for module in context.project.root.tree()
        for name, call in module.calls.items()
        if name not in module.children
    ]
    variables = context.variables.used_by([[step.task, step.login] for step in steps])
    files = {output / name: text for name, text in render(context, steps, variables).items()} if steps else {}
    return Conversion(files, problems, summarise(steps, problems, variables, list(map(str, files))))


def _steps(context: Context, resources: list[ProvisionedResource]) -> list[ConvertedStep]:
    return [
        convert_step(context, resource, provisioner, number)
        for resource in resources
        for number, provisioner in enumerate(resource.provisioners, 1)
    ]


def _find_secrets(context: Context, resource: ProvisionedResource) -> None:
    for provisioner in resource.provisioners:
        connection = merged(resource, provisioner)
        named = [(f"{resource.address}.{name}", connection.get(name)) for name in SECRET_ARGUMENTS]
        for name, value in (*named, *secret_arguments(provisioner)):
            context.secrets.follow(resource.module, value, name, resource.block.get("for_each"))
        if isinstance(user := connection.get("user"), Literal):
            context.secrets.harmless.add(user.value)

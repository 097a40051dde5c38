# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The work of the `expression` lookup."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError, suggest
from .._configuration.chance import RunChance
from .._configuration.modules import Configuration
from .._configuration.scope import Evaluation, ModuleScope, Names
from .._configuration.state_values import StateValues
from .._configuration.variables import Given, Inputs
from .._hcl.parser import parse_expression
from .._language.conversion import to_string
from .._language.data import from_data, to_data
from .._language.errors import Unavailable
from .._language.limits import MAX_EXPRESSION_CHARACTERS, TOO_DEEP
from .._language.values import Sensitive, Value, describe, entries, has_marks, unmark_deeply
from .._sources.source import Source
from .._state.addresses import format_key, parse_address
from .._state.model import Resource, State
from .index import index_of


class Request(NamedTuple):
    """The lookup's options, but for those that choose a state."""

    given: Given = Given({}, [])
    deployed: Callable[[], Given] = lambda: Given({}, [])
    """Returns the variables that a deployment gives to Terraform."""
    binary_path: str | None = None
    """The program of a deployment, which wins over the source's."""
    module: str | None = None
    resource: str | None = None
    host_resource: str | None = None
    """The address of the current host's resource, if it is in this state."""
    names: Mapping[str, Any] = {}
    text: bool = False
    include_sensitive: bool = False


class Expressions:
    """Evaluates expressions against one state and its configuration."""

    def __init__(self, source: Source, state: State, request: Request, run_folder: Path) -> None:
        self._index = index_of(source, state)
        corrected = partial(self._index.corrected, include_sensitive=request.include_sensitive)
        folder = source.folder or source.options.base
        binary_path = request.binary_path or source.options.binary_path
        self._evaluation = Evaluation(
            folder,
            Configuration(source.folder, binary_path) if source.folder else None,
            StateValues(state, corrected),
            source.workspace,
            Inputs(folder, request.given, request.deployed),
            RunChance(run_folder),
            trusts_defaults=not source.is_terragrunt_unit,
        )
        self._root = ModuleScope(self._evaluation)
        self._state, self._origin, self._request = state, source.origin, request
        self._check_given()
        self._names = self._find_names()

    def evaluate(self, text: str, name: str = "the expression") -> Any:
        """Return an expression's value as plain data. Messages call it by `name`."""
        try:
            return self._result(self.value(text, name), name)
        except RecursionError:
            raise Unavailable(TOO_DEEP) from None

    def value(self, text: str, name: str = "the expression") -> Value:
        """Return an expression's value with its types and marks."""
        if len(text) > MAX_EXPRESSION_CHARACTERS:
            limit = f"{MAX_EXPRESSION_CHARACTERS >> 10} KiB"
            raise HandoffError(
                f"An expression is longer than {limit}, which is the limit. Use templatefile or a local."
            )
        evaluation = self._evaluation
        evaluator = evaluation.evaluator(evaluation.chance.direct_world(evaluation.folder), self._names)
        return evaluator.evaluate(parse_expression(text, name))

    def _result(self, value: Value, name: str) -> Any:
        clear, sensitive = unmark_deeply(value)
        if sensitive and not self._request.include_sensitive:
            place = _sensitive_place(value)
            raise HandoffError(
                f"The result of {name} is sensitive{f' at {place}' if place else ''}. To have it all the same, "
                "wrap the sensitive value in nonsensitive(), or give include_sensitive=true."
            )
        data = to_data(clear)
        if not self._request.text:
            return data
        if data is None or isinstance(data, list | dict):
            raise HandoffError(f"The result of {name} is {describe(clear)}, which cannot be text. Use jsonencode().")
        return to_string(clear)

    def _check_given(self) -> None:
        configuration, given = self._evaluation.configuration, self._request.given
        for path in given.files:
            if not path.is_file():
                raise HandoffError(f"The file {path} of var_files does not exist.")
        for name in given.values:
            if not (configuration and configuration.root.files.blocks("variable", name)):
                declared = configuration.root.files.names("variable") if configuration else []
                raise HandoffError(
                    f"variables has {name!r}, which the project does not declare. {suggest(name, declared)} "
                    "For a value of your own, use the option names."
                )

    def _find_names(self) -> Names:
        request = self._request
        resource = self._find_resource(request.resource) if request.resource else None
        module = request.module if request.module is not None else resource.module if resource else ""
        scope = self._scope(module)
        if not scope.exists():
            raise HandoffError(f"There is no {scope.address}. If it has count or for_each, give the key too.")
        own = {name: from_data(value) for name, value in request.names.items()}

        def resolve(name: str) -> Value:
            if name in own:
                return own[name]
            if name in ("self", "count", "each") and (address := request.resource or request.host_resource):
                instance = resource or self._find_resource(address)
                return self._scope(instance.module).names_of(instance, scope.resolve)(name)
            return scope.resolve(name)

        return resolve

    def _scope(self, address: str) -> ModuleScope:
        parts = parse_address(address) if address else []
        if len(parts) % 2 or any(part.name != "module" for part in parts[::2]) or any(part.any_key for part in parts):
            raise HandoffError(f"{address!r} is not the address of a module, such as module.app or module.app[0].")
        scope = self._root
        for part in parts[1::2]:
            scope = scope.child(part.name, part.key)
        return scope

    def _find_resource(self, address: str) -> Resource:
        parts = parse_address(address)
        with suppress(HandoffError):  # What is no resource's address at all gets the same suggestion.
            for resource in self._index.matches(address):
                if parse_address(resource.address) == parts:  # Here `*` and a missing key match nothing.
                    return resource
        known = suggest(address, [resource.address for resource in self._state.resources])
        raise HandoffError(f"There is no instance {address} in {self._origin}. {known}")


def _sensitive_place(value: Value) -> str:
    """Return the keys that lead to the first mark in a value that has one."""
    if isinstance(value, Sensitive):
        return ""
    key, item = next((key, item) for key, item in entries(value) if has_marks(item))
    return format_key(to_data(key)) + _sensitive_place(item)

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the playbook gives Terraform's variables the values that the last apply had.

A state records no variables, but it does record the arguments and outputs that were made from them. We work those out
again, and each one is a witness for the variables that it reads.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, cast

from .._common.errors import HandoffError
from .._common.markers import fingerprint
from .._common.text import to_text
from .._configuration.chance import Chance
from .._configuration.scope import Evaluation, ModuleScope
from .._configuration.state_values import StateValues
from .._configuration.variables import Declaration, Given, Inputs
from .._hcl.blocks import Block
from .._hcl.expressions import Call, Conditional, Expression, For, Literal, Name, Object, Operation
from .._inventory.instances import RANDOM_IDS
from .._language.data import to_data
from .._language.errors import Unavailable
from .._language.values import Value, unmark_deeply
from .._language.world import World
from .._state.addresses import parse_address
from .._state.model import Resource
from .finding import Stack
from .scope import overriding_name

_REWRITTEN = re.compile(r"(?s)[0-9a-f]{32,}|[\[{].*|.*\n.*")
"""What a provider may store in another form: a digest, JSON or a document."""


class Witness(NamedTuple):
    variables: list[str]
    place: str
    agrees: bool
    is_a_copy: bool = False
    """Whether it holds the values themselves, so that its agreement proves them right."""


def check_variables(
    stack: Stack, resource: Resource, names: Collection[str], var_files: Sequence[str], run_folder: Path
) -> None:
    """Stop if the state shows that one of these variables had another value than the instance's steps would get."""
    hearing = _Hearing(stack, [stack.folder / Path(name).expanduser() for name in var_files])
    witnesses = list(hearing.of_instance(resource))
    # After an apply with -target, other resources may still have an older value than the instance itself.
    proven = {name for one in witnesses if one.agrees and one.is_a_copy for name in one.variables}
    if doubtful := set(names) - proven:
        witnesses += (one for one in hearing.dissent(run_folder) if doubtful.intersection(one.variables))
    for witness in witnesses:
        if not witness.agrees and not set(names).isdisjoint(witness.variables):
            suspects = " or ".join(f"var.{name}" for name in witness.variables)
            settings = " ".join(f"-e {overriding_name(name)}=..." for name in witness.variables)
            raise HandoffError(
                f"The steps of {resource.address} were not run, since {suspects} had another value when Terraform "
                f"applied: the state does not agree with {witness.place}. Give the playbook what Terraform was "
                f"given, with {settings}, or apply first."
            )


class _Hearing:
    def __init__(self, stack: Stack, var_files: list[Path]) -> None:
        self._stack, self._var_files = stack, var_files
        self._values = StateValues(stack.state, lambda resource: resource)
        self._inputs = _NotedInputs(stack.folder, Given({}, var_files), lambda: Given({}, []))

    def dissent(self, run_folder: Path) -> list[Witness]:
        """Return the witnesses of the whole state that disagree. That parses the project, so a run does it once."""
        source = self._stack.source
        contents = [path.read_bytes().hex() for path in self._var_files if path.is_file()]
        path = run_folder / f"dissent-{fingerprint([source.origin, self._stack.state.serial, contents])}"
        if path.exists() and (text := path.read_text()).endswith("\n"):
            return [Witness(*fields) for fields in json.loads(text)]
        dissent = [witness for witness in self._of_state() if not witness.agrees]
        run_folder.mkdir(exist_ok=True)
        path.write_text(json.dumps(dissent) + "\n")
        return dissent

    def _of_state(self) -> Iterator[Witness]:
        state = self._stack.state
        for name, output in state.outputs.items():
            if expression := self._stack.root.output(name):
                yield from self._compare(None, None, expression, output.value, f"the output {name}", exact=True)
        for resource in {(one.module, one.managed, one.type, one.name): one for one in state.resources}.values():
            yield from self.of_instance(resource)

    def of_instance(self, resource: Resource) -> Iterator[Witness]:
        try:
            files = self._scope(resource).module.files
            block = files.find("resource" if resource.managed else "data", resource.type, resource.name)
        except HandoffError:
            return
        if not block:
            return
        lifecycles = (lifecycle.get("ignore_changes") for lifecycle in block.blocks("lifecycle"))
        ignored = {word for value in lifecycles if value for word in re.findall(r"[\w*]+", value.span.text)}
        exact = resource.type in RANDOM_IDS and not resource.flat
        for name, value in block.arguments.items():
            if name in resource.attributes and ignored.isdisjoint((name, "all", "*")):
                place = f"{name} of {resource.address}"
                yield from self._compare(resource, block, value, resource.attributes[name], place, exact=exact)
        siblings = self._values.instances(resource.module, resource.managed, resource.type, resource.name)
        if (count := block.get("count")) and not resource.flat:
            yield from self._compare(resource, block, count, len(siblings), f"the count of {resource.name}", exact=True)
        if items := block.get("for_each"):
            keys = For(items.span, "key", "value", items, Name(items.span, "key"))
            place = f"the for_each of {resource.name}"
            yield from self._compare(resource, block, keys, [one.key for one in siblings], place, exact=True)

    def _compare(
        self, resource: Resource | None, block: Block | None, value: Expression, stored: Any, place: str, *, exact: bool
    ) -> Iterator[Witness]:
        compare = partial(self._compare, resource, block, place=place, exact=exact)
        if isinstance(value, Object) and all(isinstance(key, Literal) for key in value.keys):
            # A nested block is stored as a list.
            members = stored[0] if isinstance(stored, list) and len(stored) == 1 else stored
            for key, member in zip(value.keys, value.values, strict=True):
                if isinstance(members, dict) and (name := getattr(key, "value", None)) in members:
                    yield from compare(member, members[name])
            return
        if isinstance(value, Literal):
            return
        self._inputs.names.clear()
        try:
            scope = self._scope(resource)  # A new one has no values yet, and so reads each variable that it needs.
            result = scope.value_in(block or Block(value.span), "", resource and resource.key, value)
            ours = to_data(unmark_deeply(result)[0])
        except (HandoffError, RecursionError):
            return
        is_local = any(folder in json.dumps(ours) for folder in (str(self._stack.folder), f"{Path.home()}/"))
        if self._inputs.names and not is_local:
            is_a_copy = exact and not any(isinstance(one, Call | Conditional | For | Operation) for one in value.walk())
            agrees = not _differ(ours, stored, exact=exact)
            yield Witness(sorted(self._inputs.names), f"{place} ({value.span.where})", agrees, is_a_copy)

    def _scope(self, resource: Resource | None) -> ModuleScope:
        stack = self._stack
        configuration, workspace = stack.root.configuration, stack.source.workspace
        scope = ModuleScope(Evaluation(stack.folder, configuration, self._values, workspace, self._inputs, _NoChance()))
        for part in parse_address(resource.module)[1::2] if resource and resource.module else ():
            scope = scope.child(part.name, part.key)
        return scope


class _NotedInputs(Inputs):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.names: set[str] = set()
        """The variables that have been asked for."""

    def find(self, declaration: Declaration) -> Value | None:
        self.names.add(declaration.name)
        return super().find(declaration)


class _NoChance(Chance):
    """Files, the time and random values may have changed since the apply, so what uses them is no witness."""

    def direct_world(self, folder: Path) -> World:
        return World(cast(Any, _NoDisk()), _refuse, _refuse, _refuse)

    def named_world(self, folder: Path, name: str) -> World:
        return self.direct_world(folder)


class _NoDisk:
    def __getattr__(self, name: str) -> NoReturn:
        _refuse()


def _refuse(*_: object) -> NoReturn:
    raise Unavailable("This may have changed since the apply.")


def _differ(ours: Any, stored: Any, *, exact: bool) -> bool:
    """Without `exact`, allow for the defaults that a provider adds and the spellings that it prefers."""
    if isinstance(ours, dict) and isinstance(stored, dict):
        keys = ours.keys() | stored.keys() if exact else ours.keys()
        return any(_differ(ours.get(key), stored.get(key), exact=exact) for key in keys)
    if isinstance(ours, list) and isinstance(stored, list):
        # Either may be a set.
        return _has_more(ours, stored, exact=exact) or (exact and _has_more(stored, ours, exact=True))
    if isinstance(ours, dict | list) or isinstance(stored, dict | list):
        return False
    first, second = (to_text(value, plain_numbers=True) for value in (ours, stored))
    return first != second and (exact or not _may_be_respelt(first, second))


def _has_more(items: list[Any], others: list[Any], *, exact: bool) -> bool:
    return any(item not in others and all(_differ(item, other, exact=exact) for other in others) for item in items)


def _may_be_respelt(ours: str, stored: str) -> bool:
    # An image may be given by its name, and stored by its number.
    is_an_id = stored.isdigit() and bool(re.search("[a-z]", ours))
    if not (ours and stored) or _REWRITTEN.fullmatch(stored) or is_an_id:
        return True
    short, long = sorted((re.sub(r"[\s_-]", "", text.casefold()) for text in (ours, stored)), key=len)
    # A name may become a URL or an ARN, and a version may get its next number.
    return short == long or long.endswith((f"/{short}", f":{short}")) or long.startswith(f"{short}.")

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the names in an expression mean inside one instance of a module. Each value is worked out when first needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path

from .._common.errors import suggest
from .._hcl.blocks import Block
from .._hcl.expressions import Expression
from .._language.conversion import convert, to_bool, to_number
from .._language.errors import Invalid, Unavailable
from .._language.evaluator import Evaluator
from .._language.limits import Budget, check_items
from .._language.numbers import whole
from .._language.values import NULL, LazyObject, ListOrSet, Set, Value, mark, unmark
from .._language.world import Namespace, World
from .._state.addresses import Key, format_key
from .._state.model import Resource
from .chance import Chance
from .modules import Configuration, Module
from .state_values import StateValues
from .variables import Declaration, Inputs, declared_type, is_secret

Names = Callable[[str], Value]
"""Gives the meaning of the first name of a reference."""


@dataclass
class Evaluation:
    """What all scopes of one evaluation share."""

    folder: Path
    """Where relative paths start."""
    configuration: Configuration | None
    """None for a state that was given as a file."""
    state: StateValues
    workspace: str
    inputs: Inputs
    chance: Chance
    trusts_defaults: bool = True
    """False where something that we cannot read may give the root module's variables other values."""
    budget: Budget = field(default_factory=Budget)

    def evaluator(self, world: World, names: Names) -> Evaluator:
        return Evaluator(world, names, self.budget, legacy=self.state.legacy)

    @cached_property
    def constants(self) -> Evaluator:
        """The evaluator for what can refer to nothing, such as a default."""
        return Evaluator(self.chance.direct_world(self.folder), budget=self.budget)


class ModuleScope:
    """The root module, or one instance of a called module."""

    def __init__(
        self, evaluation: Evaluation, parent: ModuleScope | None = None, name: str = "", key: Key | None = None
    ) -> None:
        self.evaluation = evaluation
        self._parent, self._name, self._key = parent, name, key
        self.address: str = f"{parent._prefix}module.{name}{format_key(key)}" if parent else ""
        self._prefix: str = f"{self.address}." if parent else ""
        self._children: dict[tuple[str, Key | None], ModuleScope] = {}
        self._values: dict[str, Value] = {}
        self._unfinished: set[str] = set()

    def child(self, name: str, key: Key | None) -> ModuleScope:
        if (name, key) not in self._children:
            self._children[name, key] = ModuleScope(self.evaluation, self, name, key)
        return self._children[name, key]

    def exists(self) -> bool:
        """Tell whether the state or the configuration has this instance."""
        if not self._parent or self.evaluation.state.has_module(self.address):
            return True
        call = self._parent.exists() and self._parent.module.files.find("module", self._name)
        return isinstance(call, Block) and self._key in self._parent.repetitions(call, f"module.{self._name}")

    def resolve(self, name: str) -> Value:
        """Return the meaning of the first name of a reference."""
        members: dict[str, Names] = {
            "var": self._variable,
            "local": self._local,
            "module": self._call,
            "path": self._path,
            "terraform": self._terraform,
            "tofu": self._terraform,
            "data": lambda kind: Namespace(f"data.{kind}", partial(self._resource, False, kind)),
            "resource": lambda kind: Namespace(f"resource.{kind}", partial(self._resource, True, kind)),
        }
        if name in ("self", "count", "each"):
            raise Unavailable(
                f"{name} has no meaning here. Use it on a host of this state, or give the option resource."
            )
        if name == "ephemeral":
            raise Unavailable("An ephemeral resource is in no state.")
        return Namespace(name, members.get(name) or partial(self._resource, True, name))

    def names_of(self, resource: Resource, others: Names) -> Names:
        """Return `others` with `self`, `count` and `each` added, for an instance of a resource in this module."""
        label = resource._replace(module="", key=None).address

        def block() -> Block | None:
            return self._resource_block(resource.managed, resource.type, resource.name)

        key = 0 if resource.key is None and self.evaluation.state.legacy else resource.key
        repeated = self._repetition_names(block, label, key, others)
        return lambda name: self.evaluation.state.instance(resource) if name == "self" else repeated(name)

    def value_in(self, block: Block, label: str, key: Key | None, expression: Expression) -> Value:
        """Evaluate a part of one instance of a block in this module. `label` tells the block from all others."""
        names = self._repetition_names(lambda: block, label, key, self.resolve)
        world = self.evaluation.chance.direct_world(self.evaluation.folder)
        return self.evaluation.evaluator(world, names).evaluate(expression)

    @cached_property
    def module(self) -> Module:
        if self._parent:
            if module := self._parent.module.child(self._name):
                return module
            raise Unavailable(f"The files of {self.address} are not on disk. Run terraform init.")
        if not self._has_files or not self.evaluation.configuration:
            raise Unavailable(
                "This needs the project's .tf files, and there are none. Give its folder as project_path."
            )
        return self.evaluation.configuration.root

    @property
    def _has_files(self) -> bool:
        if self._parent:
            return self._parent._has_files and bool(self._parent.module.child(self._name))
        return bool(self.evaluation.configuration and self.evaluation.configuration.root.files)

    def _once(self, label: str, work: Callable[[], Value]) -> Value:
        """Work out a named value. Its failure would stop Terraform, so `try` at the reference must not catch it."""
        if label not in self._values:
            if label in self._unfinished:
                raise Unavailable(f"{self._prefix}{label} depends on itself.")
            self._unfinished.add(label)
            try:
                self._values[label] = work()
            except Invalid as error:
                raise error.as_unavailable() from None
            finally:
                self._unfinished.discard(label)
        return self._values[label]

    def _evaluate(self, label: str, expression: Expression, names: Names | None = None) -> Value:
        evaluation = self.evaluation
        world = evaluation.chance.named_world(evaluation.folder, f"{evaluation.workspace} {self._prefix}{label}")
        return self._once(label, lambda: evaluation.evaluator(world, names or self.resolve).evaluate(expression))

    def _local(self, name: str) -> Value:
        if f"local.{name}" in self._values:
            return self._values[f"local.{name}"]
        if not (expression := self.module.local(name)):
            raise Unavailable(f"There is no local value {name!r}. {suggest(name, self.module.local_names())}")
        return self._evaluate(f"local.{name}", expression)

    def _variable(self, name: str) -> Value:
        return self._once(f"var.{name}", partial(self._read_variable, name))

    def _read_variable(self, name: str) -> Value:
        files = self.module.files
        if not (block := files.find("variable", name)):
            raise Unavailable(f"There is no variable {name!r}. {suggest(name, files.names('variable'))}")
        declaration = Declaration(block, self.evaluation.constants)
        given = self._parent._argument(self, name) if self._parent else self.evaluation.inputs.find(declaration)
        if given is None and not self._parent and not self.evaluation.trusts_defaults:
            raise Unavailable(f"Terragrunt may set var.{name}, and its inputs are not read. Give it in variables.")
        if (value := declaration.value(given)) is None:
            fix = "Set it in the module block" if self._parent else f"Give it in variables, var_files or TF_VAR_{name}"
            raise Unavailable(f"var.{name} has no value. {fix}.")
        return value

    def _argument(self, child: ModuleScope, name: str) -> Value | None:
        """Return what this module's `module` block gives to a variable of a child, if anything."""
        call = child.module.call
        if not (call and (expression := call.get(name))):
            return None
        label = f"module.{child._name}"
        names = self._repetition_names(lambda: call, label, child._key, self.resolve)
        return self._evaluate(f"{label}{format_key(child._key)}.var.{name}", expression, names)

    def _call(self, name: str) -> Value:
        return self._once(f"module.{name}", partial(self._read_call, name))

    def _read_call(self, name: str) -> Value:
        files = self.module.files
        if not (call := files.find("module", name)):
            raise Unavailable(f"There is no module {name!r}. {suggest(name, files.names('module'))}")
        outputs = {key: self.child(name, key)._outputs() for key in self.repetitions(call, f"module.{name}")}
        return _whole(call, outputs)

    def _outputs(self) -> Value:
        return LazyObject(self.module.files.names("output"), self._output)

    def _output(self, name: str) -> Value:
        block = self.module.files.find("output", name)
        if not (block and (expression := block.get("value"))):
            raise Unavailable(f"The output {name!r} of {self.address} has no value.")
        value, constants = self._evaluate(f"output.{name}", expression), self.evaluation.constants
        try:
            return mark(convert(value, declared_type(block, constants)), is_secret(block, constants))
        except Invalid as error:
            where = block.span.where
            raise Unavailable(f"The output {name!r} does not suit its type at {where}. {error.cause}") from None

    def _path(self, name: str) -> Value:
        if name == "module":
            return self.module.path if self._parent else "."
        return _choose("path", name, {"root": ".", "cwd": str(self.evaluation.folder.absolute()), "module": "."})

    def _terraform(self, name: str) -> Value:
        workspace = self.evaluation.workspace
        return _choose("terraform", name, {"workspace": workspace, "env": workspace, "applying": False})

    def _resource(self, managed: bool, kind: str, name: str) -> Value:
        label = f"{'' if managed else 'data.'}{kind}.{name}"
        return self._once(label, partial(self._read_resource, label, managed, kind, name))

    def _read_resource(self, label: str, managed: bool, kind: str, name: str) -> Value:
        state = self.evaluation.state
        if instances := state.instances(self.address, managed, kind, name):
            return state.whole(instances)
        # A state does not tell a resource with no instances from one that is still to be made.
        block = self._resource_block(managed, kind, name) if self._has_files else None
        if not block:
            known = suggest(label, state.names(self.address))
            raise Unavailable(f"The state has no {self._prefix}{label}. {known}")
        if self.repetitions(block, label):
            raise Unavailable(f"{self._prefix}{label} is not in the state yet. Apply first.")
        return _whole(block, {})

    def _resource_block(self, managed: bool, kind: str, name: str) -> Block | None:
        return self.module.files.find("resource" if managed else "data", kind, name)

    def repetitions(self, block: Block, label: str) -> Mapping[Key | None, Value]:
        """Return the key of each instance that a block asks for, with its `each.value`."""
        if count := block.get("count"):
            number, _ = unmark(self._evaluate(f"{label}.count", count))
            try:
                size = int(number) if isinstance(number, bool) else whole(to_number(number))
            except Invalid:
                raise Unavailable(f"The count at {count.span.where} is not a whole number.") from None
            check_items(size)
            return dict.fromkeys(range(size))
        if not (for_each := block.get("for_each")):
            return {None: None} if self._is_enabled(block, label) else {}
        items = self._evaluate(f"{label}.for_each", for_each)
        if isinstance(items, Set | ListOrSet) and all(isinstance(item, str) for item in items):
            return {item: item for item in items}
        if not isinstance(items, Mapping):
            cause = "must be a map or a set of strings, and not sensitive"
            raise Unavailable(f"The for_each at {for_each.span.where} {cause}.")
        return items

    def _is_enabled(self, block: Block, label: str) -> bool:
        """Tell whether OpenTofu's `lifecycle { enabled = ... }` lets the block have its one instance."""
        switch = next(filter(None, (lifecycle.get("enabled") for lifecycle in block.blocks("lifecycle"))), None)
        if not switch:
            return True
        value, _ = unmark(self._evaluate(f"{label}.enabled", switch))
        try:
            return to_bool(value)
        except Invalid:
            raise Unavailable(f"enabled at {switch.span.where} is neither true nor false.") from None

    def _repetition_names(self, block: Callable[[], Block | None], label: str, key: Key | None, others: Names) -> Names:
        """Return `others` with `count` or `each` added. Only `each.value` needs the block."""

        def each(name: str) -> Value:
            if name != "value":
                return _choose("each", name, {"key": key, "value": None})
            values = self.repetitions(found, label) if (found := block()) else {}
            if key not in values:
                raise Unavailable(f"{self._prefix}{label}{format_key(key)} is not configured, so it has no each.value.")
            return values[key]

        def resolve(name: str) -> Value:
            if name == "count" and isinstance(key, int):
                return Namespace(name, partial(_choose, name, members={"index": Fraction(key)}))
            if name == "each" and isinstance(key, str):
                return Namespace(name, each)
            if name in ("count", "each"):
                raise Unavailable(f"{self._prefix}{label} has no {'count' if name == 'count' else 'for_each'}.")
            return others(name)

        return resolve


def _whole(block: Block, instances: Mapping[Key | None, Value]) -> Value:
    """Return what a reference to a whole block means. One that is not enabled is null."""
    if block.get("count"):
        return tuple(instances.values())
    return instances if block.get("for_each") else instances.get(None, NULL)


def _choose(namespace: str, name: str, members: Mapping[str, Value]) -> Value:
    if name not in members:
        raise Unavailable(f"There is no {namespace}.{name}. {suggest(name, members)}")
    return members[name]

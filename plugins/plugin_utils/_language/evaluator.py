# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Works out the value of an expression."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from .._common.errors import HandoffError, suggest
from .._hcl import expressions as tree
from .._hcl.parser import parse_template
from . import operators
from .constraints import read_type
from .conversion import convert, to_bool, to_string
from .errors import EvaluationError, Invalid, MissingFunction, Unavailable
from .library import FUNCTIONS
from .limits import TOO_DEEP, Budget, check_characters
from .numbers import parse_number, rounded
from .types import PRIMITIVES, UNRECORDED, Collection, ObjectType, Type
from .values import NULL, List, Null, Set, Value, describe, entries, has_marks, mark, normalized, type_of, unmark
from .world import Namespace, World

SPECIAL_FORMS = ("try", "can", "convert")
"""The functions that take expressions in place of values."""


def no_names(name: str) -> Value:
    raise Invalid(f"{name!r} has no meaning here, where only plain values and functions are allowed.")


@dataclass(frozen=True)
class Evaluator:
    """Evaluates expressions in one scope."""

    world: World
    resolve: Callable[[str], Value] = no_names
    """Gives the value or the `Namespace` of the first name of a reference."""
    budget: Budget = field(default_factory=Budget)
    bound: Mapping[str, Value] = field(default_factory=dict)
    """The names of the enclosing `for` expressions."""
    legacy: bool = False
    """Whether the state is from Terraform 0.11, which records every value as a string and `count = 1` as no count."""

    def evaluate(self, expression: tree.Expression) -> Value:
        value = self._reference(expression)
        if isinstance(value, Namespace):
            error = Unavailable(f"{value.name} must be followed by a dot and a name. If it is text, put it in quotes.")
            error.span = expression.span
            raise error
        return value

    def render(self, text: str, name: str, variables: Mapping[str, Value]) -> Value:
        """Evaluate a template, which sees nothing but its variables."""

        def missing(variable: str) -> Value:
            raise Invalid(f"The template is given no variable {variable!r}. {suggest(variable, variables)}")

        try:
            template = parse_template(text, name)
        except HandoffError as error:
            raise Invalid(str(error)) from None
        return replace(self, resolve=missing, bound=variables).evaluate(template)

    def _reference(self, expression: tree.Expression) -> Value:
        """Evaluate an expression that may be only the start of a reference, and give any error its place."""
        try:
            self.budget.step()
            return self._dispatch(expression)
        except RecursionError:
            raise Unavailable(TOO_DEEP) from None
        except EvaluationError as error:
            if not error.span:
                error.span = expression.span
            elif expression.span.source is not (error.references or [error.span])[-1].source:
                error.references.append(expression.span)
            raise

    def _dispatch(self, expression: tree.Expression) -> Value:
        match expression:
            case tree.Literal():
                return _literal(expression)
            case tree.Name(name=name):
                return self.bound[name] if name in self.bound else self.resolve(name)
            case tree.Access():
                return self._access(expression)
            case tree.Operation(operator="&&" | "||"):
                return self._logic(expression)
            case tree.Operation(operands=[operand]):
                return operators.unary(expression.operator, self.evaluate(operand))
            case tree.Operation(operands=[left, right]):
                values = self.evaluate(left), self.evaluate(right)
                return operators.binary(expression.operator, *values, legacy=self.legacy)
            case tree.Conditional():
                return self._conditional(expression)
        value = self._build(expression)
        self.budget.check(value)
        return value

    def _build(self, expression: tree.Expression) -> Value:
        """Evaluate the kinds of expression that can make a value larger than their parts."""
        match expression:
            case tree.Template():
                return self._template(expression)
            case tree.Tuple():
                return tuple(self.evaluate(item) for item in expression.items)
            case tree.Object():
                keys = [unmark(self.evaluate(key)) for key in expression.keys]
                values = [self.evaluate(value) for value in expression.values]
                members = {to_string(key): value for (key, _), value in zip(keys, values, strict=True)}
                return mark(members, any(sensitive for _, sensitive in keys))
            case tree.Splat():
                return self._splat(expression)
            case tree.For():
                return self._for(expression)
            case tree.Call():
                return self._call(expression)
        raise NotImplementedError(type(expression).__name__)

    def _with(self, names: Mapping[str, Value]) -> Evaluator:
        return Evaluator(self.world, self.resolve, self.budget, {**self.bound, **names}, self.legacy)

    def _access(self, expression: tree.Access) -> Value:
        target = self._reference(expression.target)
        if not isinstance(target, Namespace):
            written = isinstance(expression.key, tree.Literal)
            return operators.access(target, self.evaluate(expression.key), written=written, legacy=self.legacy)
        match expression.key:
            case tree.Literal(value=str() as name):
                return target.member(name)
        raise Unavailable(f"{target.name} must be followed by a dot and a name.")

    def _logic(self, expression: tree.Operation) -> Value:
        """Evaluate `&&` or `||`. If one operand decides the result, an error in the other does not count."""
        deciding = expression.operator == "||"
        failure: EvaluationError | None = None
        operands: list[Value] = []
        for operand in expression.operands:
            try:
                operands.append(self.evaluate(operand))
            except MissingFunction:
                raise
            except EvaluationError as error:
                # An operand that only we lack might decide the result, so `try` must not get the other's error.
                failure = error if isinstance(error, Unavailable) else failure or error
        values, sensitive = [unmark(operand)[0] for operand in operands], has_marks(tuple(operands))
        truths = [to_bool(value) for value in values if not isinstance(value, Null)]
        # Terraform's && takes a null for false, though its || does not.
        if deciding in truths or (not deciding and len(truths) < len(values)):
            return mark(deciding, sensitive)
        if len(truths) < 2:
            raise failure or Invalid("A bool is required, not null.")
        return mark(not deciding, sensitive)

    def _conditional(self, expression: tree.Conditional) -> Value:
        condition, sensitive = unmark(self.evaluate(expression.condition))
        arms = (expression.then, expression.otherwise)
        chosen, other = arms if to_bool(condition) else reversed(arms)
        value = self.evaluate(chosen)
        # The other arm is needed for its type and its mark. Terraform passes over its errors too.
        try:
            unused = self.evaluate(other)
        except MissingFunction:
            raise
        except EvaluationError:
            unused = "" if isinstance(other, tree.Template) and not isinstance(value, tuple | Mapping) else NULL
        return mark(operators.choose(value, unused), sensitive or unmark(unused)[1])

    def _template(self, expression: tree.Template) -> Value:
        pieces, size, any_sensitive = [], 0, False
        for part in expression.parts:
            value, sensitive = unmark(self.evaluate(part))
            try:
                pieces.append(to_string(value))
            except Invalid:
                error = Invalid(f"A template can hold a string, a number or a bool, but not {describe(value)}.")
                error.span = part.span
                raise error from None
            size, any_sensitive = size + len(pieces[-1]), any_sensitive or sensitive
            check_characters(size)
        return mark(normalized("".join(pieces)), any_sensitive)

    def _splat(self, expression: tree.Splat) -> Value:
        target, sensitive = unmark(self.evaluate(expression.target))
        if isinstance(target, Null):
            if target.type.name in ("list", "set", "tuple"):
                raise Invalid("[*] cannot be applied to a list that is null.")
            return mark((), sensitive)
        items = target if isinstance(target, tuple) else (target,)
        results = tuple(self._with({"*": item}).evaluate(expression.each) for item in items)
        if not isinstance(target, List | Set):
            return mark(results, sensitive)
        if results:
            return mark(List(results, type_of(results[0])), sensitive)
        return mark(List((), _splat_type(expression.each, target.element)), sensitive)

    def _for(self, expression: tree.For) -> Value:
        collection, sensitive = unmark(self.evaluate(expression.collection))
        items: list[Value] = []
        groups: dict[str, list[Value]] = {}
        for inner in self._iterations(expression, collection):
            if expression.condition:
                wanted, secret = unmark(inner.evaluate(expression.condition))
                sensitive = sensitive or secret
                if not to_bool(wanted):
                    continue
            if not expression.key:
                items.append(inner.evaluate(expression.value))
                continue
            key, secret = unmark(inner.evaluate(expression.key))
            sensitive = sensitive or secret
            group = groups.setdefault(to_string(key), [])
            if group and not expression.grouped:
                raise Invalid("Two items give the same key. To collect them in a list, write ... after the value.")
            group.append(inner.evaluate(expression.value))
        if not expression.key:
            return mark(tuple(items), sensitive)
        return mark({key: tuple(group) if expression.grouped else group[0] for key, group in groups.items()}, sensitive)

    def _iterations(self, expression: tree.For, collection: Value) -> Iterator[Evaluator]:
        for key, value in entries(collection):
            keys = {expression.key_name: key} if expression.key_name else {}
            yield self._with({**keys, expression.value_name: value})

    def _call(self, expression: tree.Call) -> Value:
        name = expression.function
        if name in SPECIAL_FORMS:
            return self._special_form(name, expression)
        if name.startswith("provider::"):
            raise Unavailable(f"{name} is a provider's function, which only Terraform can run. Make it an output.")
        if name not in FUNCTIONS:
            raise MissingFunction(f"There is no function {name!r}. {suggest(name, [*FUNCTIONS, *SPECIAL_FORMS])}")
        arguments = [self.evaluate(argument) for argument in expression.arguments]
        if expression.expand:
            last, sensitive = unmark(arguments.pop())
            if not isinstance(last, tuple):
                raise Invalid(f"The argument before ... must be a list or a set, not {describe(last)}.")
            arguments += [mark(item, sensitive) for item in last]
        return FUNCTIONS[name].call(name, arguments, self)

    def _special_form(self, name: str, call: tree.Call) -> Value:
        if call.expand:
            raise Unavailable(f"The arguments of {name} cannot be given with ...")
        match name, call.arguments:
            case "try", [*attempts, last]:
                for attempt in attempts:
                    try:
                        return self.evaluate(attempt)
                    except Invalid:
                        continue
                return self.evaluate(last)
            case "can", [attempt]:
                try:
                    self.evaluate(attempt)
                except Invalid:
                    return False
                return True
            case "convert", [value, written]:
                return convert(self.evaluate(value), read_type(written, self.evaluate))
        raise Invalid(f"{name} is given the wrong number of arguments.")


def _splat_type(each: tree.Expression, element: Type) -> Type:
    """Return the type that a splat gives to each element of an empty list, and refuse an attribute that it lacks."""
    if not isinstance(each, tree.Access):
        return element if isinstance(each, tree.Name) else UNRECORDED
    of, key = _splat_type(each.target, element), each.key.value if isinstance(each.key, tree.Literal) else None
    if isinstance(of, ObjectType) and isinstance(key, str) and key in of.attributes:
        return of.attributes[key]
    if of in PRIMITIVES or (
        isinstance(key, str) and key[:1].isalpha() and of.name in ("object", "list", "set", "tuple")
    ):
        raise Invalid("The elements of this list have no such attribute.")
    return of.element if isinstance(of, Collection) else UNRECORDED


def _literal(expression: tree.Literal) -> Value:
    match expression.value:
        case str() as text:
            return normalized(text)
        case None:
            return NULL
        case bool() as truth:
            return truth
        case number:
            return parse_number(expression.digits) if expression.digits else rounded(Fraction(number))

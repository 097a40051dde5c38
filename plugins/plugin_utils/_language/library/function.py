# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What all functions share: their arguments are counted, converted and freed of marks before they run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from fractions import Fraction
from typing import NamedTuple, Protocol

from ..conversion import convert
from ..errors import Invalid
from ..types import Type
from ..values import Null, Value, mark, normalized, unmark, unmark_deeply
from ..world import World


class Caller(Protocol):
    """The evaluator, as a function sees it."""

    @property
    def world(self) -> World: ...

    def render(self, text: str, name: str, variables: Mapping[str, Value]) -> Value: ...


class Marks(Enum):
    """How sensitive arguments make a function's result sensitive."""

    ANYWHERE = "A mark anywhere inside an argument marks the whole result."
    OUTER = "A mark on a whole argument marks the whole result. Marked elements move with their marks."
    OWN = "The function gets every mark, and decides."


class Function(NamedTuple):
    """A built-in function."""

    run: Callable[..., Value]
    """May return an `int` for a number, and may raise `ValueError` for arguments that it does not accept."""
    parameters: Sequence[Type] = ()
    rest: Type | None = None
    """The type of any further arguments."""
    nullable: bool = False
    """Whether the further arguments may be null. For a function that takes none, whether its parameters may."""
    marks: Marks = Marks.ANYWHERE
    needs_caller: bool = False
    """Whether `run` takes the `Caller` before the arguments."""

    def call(self, name: str, arguments: Sequence[Value], caller: Caller) -> Value:
        fixed = len(self.parameters)
        if len(arguments) < fixed or (len(arguments) > fixed and not self.rest):
            wanted = f"{'at least ' if self.rest else ''}{fixed} argument{'' if fixed == 1 else 's'}"
            raise Invalid(f"{name} takes {wanted}, but is given {len(arguments)}.")
        prepared = [self._prepare(name, position, argument) for position, argument in enumerate(arguments)]
        values = [value for value, _ in prepared]
        try:
            result = self.run(caller, *values) if self.needs_caller else self.run(*values)
        except Invalid as error:
            if error.span:
                raise
            raise Invalid(f"{name} does not accept these arguments. {error.cause}") from None
        except (ValueError, ArithmeticError):
            # The cause is left out, since Python's messages quote values.
            raise Invalid(f"{name} does not accept these arguments.") from None
        if isinstance(result, str):
            result = normalized(result)
        elif isinstance(result, int) and not isinstance(result, bool):
            result = Fraction(result)
        return mark(result, any(sensitive for _, sensitive in prepared))

    def _prepare(self, name: str, position: int, argument: Value) -> tuple[Value, bool]:
        """Return an argument as `run` takes it, and whether it makes the result sensitive."""
        is_further = position >= len(self.parameters)
        if isinstance(unmark(argument)[0], Null) and not (self.nullable and (is_further or not self.rest)):
            raise Invalid(f"Argument {position + 1} of {name} must not be null.")
        try:
            value = convert(argument, self.rest if is_further and self.rest else self.parameters[position])
        except Invalid as error:
            raise Invalid(f"Argument {position + 1} of {name} has the wrong type. {error.cause}") from None
        if self.marks is Marks.OWN:
            return value, False
        return unmark(value) if self.marks is Marks.OUTER else unmark_deeply(value)

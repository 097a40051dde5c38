# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions that change a value's type or its mark."""

from __future__ import annotations

from functools import partial

from ..conversion import common_type, convert
from ..errors import Invalid
from ..types import ANY, BOOL, NUMBER, STRING, Type, list_of, map_of, set_of
from ..values import Null, Value, mark, unmark
from .function import Function, Marks


def _coalesce(*values: Value) -> Value:
    shared = common_type(values, "All arguments")
    for value in values:
        converted = convert(value, shared)
        if not isinstance(converted, Null) and converted != "":
            return converted
    raise Invalid("Every argument is null or an empty string.")


def _cast(wanted: Type) -> Function:
    return Function(partial(convert, wanted=wanted), [ANY], nullable=True, marks=Marks.OWN)


FUNCTIONS = {
    "coalesce": Function(_coalesce, rest=ANY, nullable=True),
    "ephemeralasnull": Function(lambda value: value, [ANY], nullable=True, marks=Marks.OWN),
    "issensitive": Function(lambda value: unmark(value)[1], [ANY], nullable=True, marks=Marks.OWN),
    "nonsensitive": Function(lambda value: unmark(value)[0], [ANY], nullable=True, marks=Marks.OWN),
    "sensitive": Function(mark, [ANY], nullable=True, marks=Marks.OWN),
    "tobool": _cast(BOOL),
    "tolist": _cast(list_of(ANY)),
    "tomap": _cast(map_of(ANY)),
    "tonumber": _cast(NUMBER),
    "toset": _cast(set_of(ANY)),
    "tostring": _cast(STRING),
}

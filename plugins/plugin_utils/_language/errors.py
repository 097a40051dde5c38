# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The ways in which an evaluation fails. No message quotes a value, since any value may be a secret."""

from __future__ import annotations

from .._common.errors import HandoffError
from .._hcl.spans import Span


class EvaluationError(HandoffError):
    """An expression has no value. The evaluator adds the place, and the references that led there."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.span: Span | None = None
        self.references: list[Span] = []

    def __str__(self) -> str:
        if not self.span:
            return self.cause
        message = f"Cannot evaluate {self.span.where}: {self.cause}"
        if not self.references:
            return message
        return f"{message} It is needed by {self.references[-1].where}."


class Invalid(EvaluationError):
    """A value does not suit its use. Terraform fails here too, so `try` and `can` catch it."""

    def as_unavailable(self) -> Unavailable:
        """Return the same error as one that `try` and `can` pass on."""
        error = Unavailable(self.cause)
        error.span, error.references = self.span, self.references
        return error


class Unavailable(EvaluationError):
    """Terraform may have a value here, but we do not. `try` and `can` must not hide that behind a fallback."""


class MissingFunction(Unavailable):
    """A function does not exist. Nothing hides that, not even an operand or an arm that the result does not need."""

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one file that knows python-hcl2. It turns that library's parse tree into our blocks and expressions.

`parses_to_tree` is public, but the names of the tree's nodes are not promised, so a node that we do not know is an
error. The rest of the public interface cannot serve. `loads` gives an expression as text, with no position, in a shape
that has changed with each major release, and the typed rules of `parses` keep their positions private.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from .._common.errors import HandoffError, require_library
from .blocks import Block
from .expressions import Access, Call, Conditional, Expression, For, Literal, Name, Object, Operation, Splat, Tuple
from .spans import SourceText, Span

MAX_DIGITS = 1000

_KEYWORDS = {"true": True, "false": False, "null": None}
_POSTFIX = ("get_attr_expr_term", "index_expr_term", "attr_splat_expr_term", "full_splat_expr_term")
_KNOWN_NODES = {
    *("body", "attribute", "block", "new_line_or_comment", "identifier", "keyword", "literal_value"),
    *("expr_term", "int_lit", "float_lit", "tuple", "object", "object_elem", "object_elem_key"),
    *("conditional", "unary_op", "binary_op", "binary_term", "binary_operator", "function_call", "arguments"),
    *("for_tuple_expr", "for_object_expr", "for_intro", "for_cond"),
    *("braces_index", "short_index", "get_attr", "attr_splat", "full_splat", *_POSTFIX),
}


class Masked(NamedTuple):
    """Code in which each string is replaced by a name of the same length, so that positions stay true."""

    source: SourceText
    start: int
    text: str
    strings: dict[int, Expression]
    """The strings, by the position of their names."""
    doubled: set[int]
    """The position of each `!` that stands for an even number of them."""


def read_body(masked: Masked) -> Block:
    reader = _Reader(masked, "")
    return Block(Span(masked.source, 0, 0), (), reader.members(reader.body))


def read_expression(masked: Masked) -> Expression:
    reader = _Reader(masked, "v=")
    attribute, *rest = _branches(reader.body)
    if rest:
        raise masked.source.error(reader.span(rest[0]).start, "an expression is followed by more text.")
    return reader.expression(_branches(attribute)[-1])


def _branches(node: Any) -> list[Any]:
    return [child for child in node.children if getattr(child, "data", None) not in (None, "new_line_or_comment")]


def _has(node: Any, token: str) -> bool:
    return any(isinstance(child, str) and str(child) == token for child in node.children)


class _Reader:
    """Parses masked code. `prefix` is put before it, to make a lone expression an argument."""

    def __init__(self, masked: Masked, prefix: str) -> None:
        self.masked = masked
        self.text = prefix + masked.text
        self.shift = masked.start - len(prefix)
        hcl2 = require_library("hcl2", "python-hcl2>=8.3", "Reading Terraform configuration")
        from lark import UnexpectedInput

        try:
            (self.body,) = hcl2.parses_to_tree(self.text).children
        except UnexpectedInput as error:
            position = self.shift + (error.pos_in_stream or 0)
            cause = "the syntax is not valid here. Look for a missing =, comma, value or quotation mark."
            raise masked.source.error(position, cause) from None
        if not all(node.data in _KNOWN_NODES for node in self.body.iter_subtrees_topdown()):
            raise HandoffError(
                f"Cannot parse {masked.source.name}: the installed python-hcl2 gives a syntax tree that this release "
                "does not know. Upgrade the collection, or run: pip install 'python-hcl2==8.3.*'"
            )

    def span(self, node: Any, last: Any = None) -> Span:
        start = self.shift + node.meta.start_pos
        # An operation's node takes in the white space after it.
        end = start + len(self.text[node.meta.start_pos : (last or node).meta.end_pos].rstrip())
        return Span(self.masked.source, start - (start in self.masked.strings), end)

    def name(self, node: Any) -> str:
        match self.masked.strings.get(self.shift + node.meta.start_pos):
            case Literal(value=str() as value):
                return value
        return self.span(node).text

    def members(self, body: Any) -> list[tuple[str, Expression | Block]]:
        members: list[tuple[str, Expression | Block]] = []
        for node in _branches(body):
            name, *labels, content = _branches(node)
            if node.data == "attribute":
                members.append((self.name(name), self.expression(content)))
            else:
                block = Block(self.span(node), tuple(map(self.name, labels)), self.members(content))
                members.append((self.name(name), block))
        return members

    def expression(self, node: Any) -> Expression:
        span, branches = self.span(node), _branches(node)
        match node.data:
            case "expr_term":
                return self.expression(branches[0])
            case "identifier" | "keyword" | "literal_value":
                if string := self.masked.strings.get(self.shift + node.meta.start_pos):
                    return string
                return Literal(span, _KEYWORDS[span.text]) if span.text in _KEYWORDS else Name(span, span.text)
            case "int_lit" | "float_lit" if len(span.text) > MAX_DIGITS:
                raise span.source.error(span.start, f"a number has more than {MAX_DIGITS:,} digits.")
            case "int_lit":
                return Literal(span, int(span.text))
            case "float_lit":
                number = float(span.text)
                return Literal(span, int(number) if number.is_integer() else number, span.text)
            case "tuple":
                return Tuple(span, self.expressions(branches))
            case "object":
                pairs = [_branches(element) for element in branches]
                return Object(span, [self.key(key) for key, _ in pairs], self.expressions([v for _, v in pairs]))
            case "conditional":
                return Conditional(span, *self.expressions(branches))
            case "unary_op":
                sign = "!!" if span.start in self.masked.doubled else str(node.children[0])
                return Operation(span, sign, self.expressions(branches))
            case "binary_op":
                operator, right = _branches(branches[1])
                return Operation(span, operator.children[0].strip(), self.expressions([branches[0], right]))
            case "function_call":
                function = "::".join(self.name(branch) for branch in branches if branch.data == "identifier")
                if branches[-1].data != "arguments":
                    return Call(span, function, [])
                return Call(span, function, self.expressions(_branches(branches[-1])), _has(branches[-1], "..."))
            case "for_tuple_expr" | "for_object_expr":
                return self.comprehension(node)
        return self.traversal(node)

    def expressions(self, nodes: list[Any]) -> list[Expression]:
        return [self.expression(node) for node in nodes]

    def key(self, node: Any) -> Expression:
        """Read an object's key. A bare word is text, unless it stands in parentheses."""
        key, text = self.expression(_branches(node)[0]), self.span(node).text
        return Literal(key.span, text) if key == Name(key.span, text) or text in _KEYWORDS else key

    def comprehension(self, node: Any) -> For:
        intro, *results = _branches(node)
        *names, collection = _branches(intro)
        condition = self.expression(_branches(results.pop())[0]) if results[-1].data == "for_cond" else None
        return For(
            self.span(node),
            key_name=self.name(names[0]) if names[1:] else None,
            value_name=self.name(names[-1]),
            collection=self.expression(collection),
            value=self.expression(results[-1]),
            key=self.expression(results[0]) if results[1:] else None,
            condition=condition,
            grouped=_has(node, "..."),
        )

    def traversal(self, node: Any) -> Expression:
        """Read `a.b[c]`. python-hcl2 ends splats in other places than Terraform, so the steps are grouped anew."""
        steps: list[Any] = []
        while node.data in _POSTFIX:
            term, step = _branches(node)
            steps[:0] = [step, *_branches(step)] if step.data.endswith("splat") else [step]
            node = term if _has(term, "(") or term.children[0].data not in _POSTFIX else term.children[0]
        return self.follow(self.expression(node), steps, node)

    def follow(self, target: Expression, steps: list[Any], root: Any) -> Expression:
        while steps:
            step, *steps = steps
            span = self.span(root, step)
            if step.data.endswith("splat"):
                inside: list[Any] = []
                while steps and (step.data == "full_splat" or steps[0].data in ("get_attr", "short_index")):
                    inside.append(steps.pop(0))
                target = Splat(span, target, self.follow(Name(span, "*"), inside, root))
            elif step.data == "braces_index":
                target = Access(span, target, self.expression(_branches(step)[0]))
            else:
                key = int(step.children[-1]) if step.data == "short_index" else self.name(_branches(step)[0])
                target = Access(span, target, Literal(span, key))
        return target

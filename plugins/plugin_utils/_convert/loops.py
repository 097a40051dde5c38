# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Lists that are made item by item. Jinja has no comprehensions."""

from __future__ import annotations

from .code import Code, compose, label, statement
from .kinds import Kind


def comprehension(names: list[Code], collection: Code, item: Code, condition: Code | None = None) -> Code:
    """`[item for names in collection if condition]`."""
    kind = Kind("list", item.kind)
    name, dot, path = item.text.partition(".")
    if [name] == [each.text for each in names] and not condition and path.replace(".", "_").isidentifier() == bool(dot):
        return compose(f"{{:f}} | map(attribute='{path}') | list" if dot else "{:f} | list", collection, kind=kind)
    start = statement(f"for {', '.join(each.text for each in names)} in {{:t}}", collection).text
    result = label("list", repr((start, item.text, item.setup, condition and (condition.text, condition.setup))))
    body = statement(f"set _ = {result}.append({{}})", item).text
    if condition:
        body = f"{statement('if {:t}', condition).text}{body}{{% endif %}}"
    return Code(result, kind, setup=(f"{{% set {result} = [] %}}{start}{body}{{% endfor %}}",))

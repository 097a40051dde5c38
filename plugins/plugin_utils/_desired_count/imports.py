# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The live services that `import` blocks will bring into the state."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .._common.errors import HandoffError
from .._configuration.moves import Address, at_address, format_address, written_address
from .._configuration.scope import ModuleScope
from .._hcl.expressions import Object
from .._language.errors import EvaluationError
from .._state.addresses import AddressPart
from .._state.model import Resource
from .._state.patterns import Pattern
from .declared import Instance, steps_to
from .terms import TYPE, Service, named_service

_SERVICE = Resource("", True, TYPE, "", None, {})


def imported_services(
    root: ModuleScope, pattern: Pattern, recorded: set[str], region: str | None
) -> Iterator[tuple[Resource, Service]]:
    """Yield the imports that a pattern means, except to `recorded` addresses. `region` is the one to fall back on."""
    blocks = pattern._replace(
        modules=[AddressPart(part.name) for part in pattern.modules], name=AddressPart(pattern.name.name)
    )
    for number, block in enumerate(root.module.files.blocks("import", holding=TYPE)):
        target = block.get("to")
        if not target or not blocks.matches(at_address(_SERVICE, written_address(target, lambda _: None))):
            continue
        label = f"import.{number}"
        try:
            for key in root.repetitions(block, label):
                instance = Instance(root, block, label, key)
                address = written_address(target, instance.value)
                resource = at_address(_SERVICE, address)
                if pattern.matches(resource) and resource.address not in recorded:
                    yield resource, _service(instance, address, region)._replace(imported_at=block.span.where)
        except EvaluationError as error:
            # A block that was left in place after its work must not stop every later run.
            if not recorded:
                raise HandoffError(
                    f"Cannot tell which service {block.span.where} imports. {error} "
                    "Until it is imported, you can give its name and cluster in place of its address."
                ) from None


def _service(block: Instance, address: Address, region: str | None) -> Service:
    """Read an `id`, which is CLUSTER/NAME or an ARN and may end in @REGION, or else an `identity`."""
    written = block.block.get("id") or block.block.get("identity")
    identity: Any = block.value(written) if written else ""
    if not isinstance(identity, Mapping):
        text, _, own_region = str(identity).partition("@")
        cluster, _, name = ("", "", text) if ":service/" in text else text.rpartition("/")
        identity = {"name": name, "cluster": cluster, "region": own_region}
    region = identity.get("region") or _configured_region(block, address) or region
    return named_service(str(identity.get("name")), identity.get("cluster"), region)


def _configured_region(block: Instance, address: Address) -> str | None:
    """Return the region of the imported resource, or else that of its provider."""
    steps = [step for step in steps_to(block.scope, address) if step.block]
    provider = "aws"
    for scope, own, label, part in reversed(steps):
        if own and label.startswith(TYPE):
            if region := Instance(scope, own, label, part.key).text("region"):
                return region
            if chosen := own.get("provider"):
                provider = format_address(written_address(chosen))
        elif own and isinstance(passed := own.get("providers"), Object):
            for inner, outer in zip(passed.keys, passed.values, strict=True):
                if format_address(written_address(inner)) == provider:
                    provider = format_address(written_address(outer, lambda _: None))
                    break
    name, _, alias = provider.partition(".")
    for candidate in reversed(block.scope.module.files.blocks("provider", name)):
        settings = Instance(block.scope, candidate, f"provider.{provider}", None)
        if (settings.text("alias") or "") == alias and candidate.get("region"):
            return settings.text("region")
    return None

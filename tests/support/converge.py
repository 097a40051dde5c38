"""The work of the apply module without Ansible, for tests that are about Terraform's side of it."""

from contextlib import contextmanager
from pathlib import Path

from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.arguments import ARGUMENTS
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.converge import converge
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.events import Events
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.options import open_project

KINDS = ("created", "updated", "replaced", "destroyed")


def _options(project, given):
    defaults = {name: spec.get("default") for name, spec in ARGUMENTS.items()}
    return defaults | {"project_path": str(project.folder), "binary_path": str(project.binary)} | given


@contextmanager
def opened(project, option_prefix="", **options):
    """Our `Project` for a `support.terraform.Terraform`."""
    with open_project(_options(project, options), Path.cwd(), project.env, option_prefix=option_prefix) as ours:
        yield ours


def run_apply(project, *, check=False, **options):
    """The module's result, with the lines of `progress` and the `warnings` that it would show."""
    progress, warnings = [], []
    with opened(project, **options) as ours:
        events = Events(progress.append, warnings.append)
        result = converge(ours, _options(project, options), events, plan_only=check, diff=True)
    return result | {"progress": progress, "warnings": warnings}


def changes(result):
    return {kind: result[kind] for kind in KINDS if result[kind]}

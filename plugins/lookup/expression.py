# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `expression` lookup."""

from __future__ import annotations

DOCUMENTATION = r"""
name: expression
short_description: Evaluate an expression of Terraform's language
version_added: 1.1.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Gives what C(terraform console) gives, from the state and the configuration, with neither the program nor C(init).
  - An expression can use resources, data sources, C(local), C(var), C(module), C(path), C(terraform.workspace) and the
    built-in functions. C(self), C(count) and C(each) are those of the current host, or of O(resource).
  - Resources come from the state, and need no C(.tf) files. Locals, variables and templates come from today's files.
  - Only what the result needs is evaluated. A result is never templated, and a set is returned as a list.
  - A module's output is converted to its C(type). Whatever OpenTofu's C(enabled) switches off is null.
  - Files that end in C(.tofu) count only if the program is OpenTofu, which we tell from the name in
    C(handoff_binary_path) or O(binary_path). Without either, they count if the root module has such a file, if OpenTofu
    wrote the lock file, or if C(terraform) is not on E(PATH).
options:
  _terms:
    description: The expressions. Each may run over several lines, or be a heredoc.
    type: list
    elements: str
    required: true
  variables:
    description:
      - Values of the root module's variables, as with C(-var).
      - A variable takes the first value that it finds in this option, O(var_files), C(handoff_per_source),
        C(handoff_variables), C(handoff_variables_files), C(*.auto.tfvars), C(terraform.tfvars), C(TF_VAR_name) and its
        default. The live counts of C(handoff_ecs_services) are not used.
      - A Terragrunt unit's C(inputs) are not read. So in such a unit, a variable with nothing but its default is an
        error.
    type: dict
    default: {}
  var_files:
    description: Files of values, as with C(-var-file). Each is looked for in the project, then at the playbook.
    type: list
    elements: str
    default: []
  module:
    description:
      - The instance of a module in which to evaluate, such as V(module.app[0]).
      - The default is the module of O(resource), and else the root module.
    type: str
  resource:
    description: The instance that C(self), C(count) and C(each) mean, as C(terraform state list) prints it.
    type: str
  names:
    description:
      - Values of your own, which the expression uses by their bare names.
      - Use this rather than pasting text into an expression.
    type: dict
    default: {}
  text:
    description: Return the result as it would stand in a template, such as V(true) or V(1.5).
    type: bool
    default: false
  include_sensitive:
    description: Return a result that depends on a sensitive value. Without this, or C(nonsensitive), that is an error.
    type: bool
    default: false
extends_documentation_fragment:
  - handoff.terraform._source
  - handoff.terraform._lookup
seealso:
  - plugin: handoff.terraform.output
    plugin_type: lookup
  - plugin: handoff.terraform.resource
    plugin_type: lookup
"""

EXAMPLES = r"""
- name: Read the address of each web server, with no output for it
  ansible.builtin.debug:
    msg: "{{ lookup('handoff.terraform.expression', '{ for k, s in aws_instance.web : k => s.private_ip }') }}"

- name: Work out the gateway of a subnet
  ansible.builtin.debug:
    msg: "{{ lookup('handoff.terraform.expression', 'cidrhost(net, 1)', names={'net': '10.0.1.0/24'}) }}"
"""

RETURN = r"""
_raw:
  description: One value for each term. A set is a list, in Terraform's order.
  type: list
  elements: raw
"""

from pathlib import Path
from typing import Any, cast

from ansible.template import Templar

from ..plugin_utils._ansible.compat import keep_as_text, rename_lookup_option, run_folder
from ..plugin_utils._ansible.deployed_variables import deployed_variables
from ..plugin_utils._ansible.lookup import Lookup
from ..plugin_utils._ansible.lookup_head_start import head_start
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._configuration.variables import Given
from ..plugin_utils._lookups.expressions import Expressions, Request
from ..plugin_utils._sources.source import Source

_RENAMED = "_variables"


class LookupModule(Lookup):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        rename_lookup_option("variables", _RENAMED)

    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        if not terms:
            raise HandoffError("No expression is given. Give one, such as local.name, as a term.")
        options = {"variables" if name == _RENAMED else name: value for name, value in options.items()}
        source, state = self.one_state(options)
        head_start().ask_for("parser")
        head_start().ask_for("sensitive corrections" if self.get_option("include_sensitive") else "corrections")
        host = self.host_in(source)
        folder = source.folder or self.base
        request = Request(
            given=self._given(self.get_option("variables"), self.get_option("var_files"), folder),
            deployed=lambda: self._deployed(source, folder),
            binary_path=self.deployed_binary(source),
            module=self.get_option("module"),
            resource=self.get_option("resource"),
            host_resource=host.resource.address if host else None,
            names=self.get_option("names") or {},
            text=self.get_option("text"),
            include_sensitive=self.get_option("include_sensitive"),
        )
        expressions = Expressions(source, state, request, run_folder())
        if len(terms) == 1:
            result = expressions.evaluate(terms[0])
            return [keep_as_text(result) if isinstance(result, str) else result]
        return [expressions.evaluate(term, f"expression {number}") for number, term in enumerate(terms, 1)]

    def _deployed(self, source: Source, folder: Path) -> Given:
        return self._given(*deployed_variables(cast(Templar, self._templar), self._variables, source), folder)

    def _given(self, values: dict[str, Any] | None, files: list[str] | None, folder: Path) -> Given:
        """As for `deploy`, a file is looked for in the project, then at the playbook."""
        paths = (Path("".join(iter(name))).expanduser() for name in files or [])
        found = [next(filter(Path.exists, (folder / path, self.base / path)), folder / path) for path in paths]
        return Given(values or {}, found)

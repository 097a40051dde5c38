"""Whole inventories, compared with the files in `listings/`. HANDOFF_RECORD=1 writes those anew."""

import os
from pathlib import Path

import pytest
import yaml

from support.inventory import list_inventory
from support.states import SAMPLES

CASES = {
    "estate": {"state_file": "estate.tfstate"},
    "estate-shaped": {
        "state_file": "estate.tfstate",
        "hostnames": [{"name": "private_ip", "prefix": "tag:Role"}],
        "connect_via": ["private_dns"],
        "exclude_tags": {"Role": "db"},
        "group_by_tags": False,
        "groups_from_tags": ["Role"],
        "group_by": ["zone"],
        "attributes": ["instance_type"],
        "outputs": ["cluster_name"],
        "hosts_from_outputs": ["web_ips"],
    },
    "two-formats": {"state_file": ["legacy-0.11.tfstate", "v4.terraform-1.15.tfstate"], "outputs": False},
}


@pytest.mark.parametrize("case", CASES)
def test_the_whole_listing(case):
    run = list_inventory(SAMPLES, **CASES[case])
    listing = {
        "hosts": {host.name: host.variables for host in run.built},
        "groups": run.groups,
        "group_variables": {name: group.variables for name, group in run.details.items() if group.variables},
        "warnings": run.warnings,
    }
    golden = Path(__file__).with_name("listings") / f"{case}.yml"
    if os.environ.get("HANDOFF_RECORD"):
        golden.write_text(yaml.safe_dump(listing, allow_unicode=True, default_flow_style=None, width=120))
    assert listing == yaml.safe_load(golden.read_bytes())

# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Providers that have no machines, and send traffic to those of others: DNS services and load balancers."""

from __future__ import annotations

from ..table import TrafficTable

TRAFFIC = TrafficTable(
    balancers=("bigip_ltm_pool_attachment", "cloudflare_load_balancer_pool", "consul_service", "nsxt_policy_lb_pool"),
    dns=(
        "akamai_dns_record",
        "cloudflare_dns_record",
        "cloudflare_record",
        "desec_rrset",
        "dme_dns_record",
        "dns_a_record_set",
        "dns_aaaa_record_set",
        "dns_cname_record",
        "dns_srv_record_set",
        "dnsimple_record",
        "dnsimple_zone_record",
        "gandi_livedns_record",
        "godaddy_domain_record",
        "infoblox_a_record",
        "infoblox_aaaa_record",
        "infoblox_cname_record",
        "namecheap_domain_records",
        "ns1_record",
        "ovh_domain_zone_record",
        "pihole_dns_record",
        "porkbun_dns_record",
        "powerdns_record",
    ),
)

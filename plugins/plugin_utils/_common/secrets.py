# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The product's one judgement of what is a secret, and the masking of known secrets in a text.

The patterns are compiled when first used, because most runs need few of them.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator

PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s*[\w+/-]{8}"
"""A pattern for the start of a private key in PEM form."""

# `-----BEGIN ` and then RSA, EC, OPENSSH or PRIVATE.
_PRIVATE_KEY_IN_BASE64 = "LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFU|BFQyBQUklW|BPUEVOU1NI|BQUklWQVRF)"
# The patterns for names match the result of `_snake_case`.
_CREDENTIAL = r"""(?x)
      pass_?(?:word|wd|phrase|code) | secret(?!ar) | token(?!i[sz]) | credential | connection_?string | conn_str
    | basic_?auth
    | (?: (?<!by)(?<!com)(?<!multi)(?<!over)(?<!sur)(?<!tres)(?<!under) pass | pwd | pw ) (?:_|$)
    | (?:^|_) (?:psk|creds|dsn|bearer|jwt|authorization|(?:http|redis)_auth|keytab|erlang_cookie|snmp_community) $
    | (?:^|_) (?:aes|datadog|jwt|pass|session|ssl|stripe|tls|wg|wireguard|service_?account) _?key $
    | (?:private|priv|api|access|auth|encryption|encrypted) _?key
    | (?: account|activation|admin|app|application|client|customer|encrypt|gossip|hmac|join|licen[cs]e|master|primary
        | product|registration|sas|secondary|shared|signing|storage|subscription|unseal ) _?keys? $
"""
_ABOUT_A_CREDENTIAL = r"""(?x)
      _ (?: id|name|arn|file|filename|path|dir|folder|url|uri|endpoint|host|port|region|bucket|mount|namespace|length
          | size|count|ttl|days|timeout|type|format|version|enabled|auth|authentication|policy|header|prefix|suffix
          | backend|engine|manager|provider|server|service|store|owner|rotation|expiry|expires|expiration|through ) s? $
    | ^ (?:use|enable|create|has) _ | ^http_tokens$
"""
# Vault calls the password of an AppRole its "secret id", and `http_auth` is a user with a password.
_CREDENTIAL_AFTER_ALL = r"(?:vault|role)_secret_id$|(?:basic|http|redis)_auth$"
_CARRIER = r"""(?x)
    user_?data | custom_?data | vendor_?data | cloud_?init | cloud_?config | (?:startup|shutdown)_script
    | kube_?(?:admin_)?config | unattend | sysprep | ignition
"""
_CREDENTIAL_TEXT = rf"""{PRIVATE_KEY}|(?x:
      ://[^\s/:@]{{0,200}}:[^\s/@]{{1,200}}@
    | (?i:password|passwd|pwd|secret|token|api_?key|accountkey|[?&]sig) (?: = | "\ ?:\ ?" ) [^\s"]{{4}}
    | (?i: --[a-z-]{{0,30}}(?:password|token|secret|api-?key) | password: ) \ + ["']? [^\s"'$<{{-] [^\s"']{{3}}
    | Bearer\ [\w.~+/-]{{16}}
    | {_PRIVATE_KEY_IN_BASE64}
    | \b (?: gh[oprsu]_|github_pat_|glpat-|xox[abps]-|hvs\.|tskey-|sk_live_|dop_v1_|SWMTKN-|AIza ) [\w-]{{16}}
    | \b eyJ[\w-]{{8,500}}\.eyJ | \.atlasv1\. | hooks\.slack\.com/services/
)"""
_SWITCHES = frozenset(
    ("", "true", "false", "yes", "no", "on", "off", "none", "enabled", "disabled", "required", "optional", "owned")
)
_SHORTEST_MASKED = 4
_SHORTEST_TOKEN = 20


@functools.cache
def names_a_secret(name: str) -> bool:
    """Say whether a name is that of a credential: `db_pwd` and `apiKey` are, `secret_arn` and `key_name` are not."""
    words = _snake_case(name)
    if not re.search(_CREDENTIAL, words):
        return False
    return not re.search(_ABOUT_A_CREDENTIAL, words) or bool(re.search(_CREDENTIAL_AFTER_ALL, words))


@functools.cache
def may_hold_secret(name: str) -> bool:
    """Say whether a name is that of a credential, or of a text that often has one inside, such as user data."""
    return names_a_secret(name) or bool(re.search(_CARRIER, _snake_case(name)))


def contains_secret(text: str) -> bool:
    """Say whether a text gives itself away: a private key, a URL with a password, or a token of a known form."""
    # Most tags are a word or two, and the full search is slow for thousands of machines.
    is_candidate = len(text) >= _SHORTEST_TOKEN or "=" in text or ":" in text
    return is_candidate and bool(_credential_text().search(text))


def is_secret(name: str, value: object) -> bool:
    """Judge an attribute, tag or argument by its name and its value. A switch such as `true` is never a secret."""
    if isinstance(value, str):
        return value.lower() not in _SWITCHES if may_hold_secret(name) else contains_secret(value)
    return not isinstance(value, bool) and may_hold_secret(name)


def is_secret_entry(text: str) -> bool:
    """Judge a text that has no name but may begin with one, such as the tag `token:abc` or the setting `PWD=abc`."""
    pair = re.fullmatch(r"(?s)([\w./-]{1,200})[:=](.*)", text)
    return contains_secret(text) or bool(pair and is_secret(pair[1], pair[2]))


def strings_in(value: object) -> Iterator[str]:
    """Yield each string that is not empty in a value, at any depth. The keys of maps are left out."""
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from strings_in(member)


def mask(text: str, secrets: Iterable[str], placeholder: str = "***") -> str:
    """Return a text with each known secret replaced.

    Messages get wrapped and escaped, so each word of a secret is also replaced on its own. Pieces of fewer than four
    characters stay: they occur everywhere, and replacing them would show what they are.
    """
    whole = {secret.strip() for secret in secrets}
    pieces = whole | {word for secret in whole for word in secret.split()}
    pieces |= {piece.replace("\\", "\\\\").replace('"', '\\"') for piece in pieces}
    present = [piece for piece in pieces if len(piece) >= _SHORTEST_MASKED and piece in text]
    if not present:
        return text
    longest_first = sorted(present, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda _: placeholder, text)


def _snake_case(name: str) -> str:
    """Return the words of `dbPassword2` or `DB-PASSWORD` as `db_password`."""
    return re.sub("(?<=[a-z])(?=[A-Z])|[^A-Za-z]+", "_", name).strip("_").lower()


@functools.cache
def _credential_text() -> re.Pattern[str]:
    return re.compile(_CREDENTIAL_TEXT)

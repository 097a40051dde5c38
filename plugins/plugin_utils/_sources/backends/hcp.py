# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The API of HCP Terraform, Terraform Enterprise and compatible servers."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode, urljoin

from ..._common.errors import HandoffError, listing
from ..arguments import Arguments
from .server import Server
from .web import Web


class Hcp(Server):
    """What the `remote` backend and the `cloud` block share. They differ in how they name workspaces."""

    def configure_server(self, arguments: Arguments, host: str, organization: str) -> None:
        self._host = host.lower().removesuffix(":443") or "app.terraform.io"
        self._organization = organization
        self._token = arguments.secret("token")
        self._locked: dict[str, bool] = {}
        self._ids: dict[str, str] = {}

    def prepare(self) -> None:
        if not self._token:
            from .hcp_token import find_token

            self._token = find_token(self._host)
            self.secrets.append(self._token)

    @abstractmethod
    def full_name(self, workspace: str) -> str:
        """Return a workspace's name on the server."""

    def connect(self) -> None:
        if self.versions:  # The client keeps no connection open, so it can serve again.
            return
        discovery = f"https://{self._host}/.well-known/terraform.json"
        self._web = Web(discovery, self.timeout, {"Authorization": f"Bearer {self._token}"})
        if not (api := (self._web.get_json(discovery) or {}).get("tfe.v2")):
            raise HandoffError(f"{self._host} does not offer the API of HCP Terraform. Check hostname.")
        self._api = urljoin(discovery, api).rstrip("/")
        # The host that the token is for has named this server as its API.
        self._web.trust(self._api)
        self._own = f"{self._api}/organizations/{quote(self._organization, safe='')}"

    def origin(self, workspace: str) -> str:
        return f"{self._host}/{self._organization}/{self.full_name(workspace)}"

    def download(self, workspace: str) -> bytes | None:
        found = self._web.get_json(f"{self._own}/workspaces/{quote(self.full_name(workspace), safe='')}")
        if not found:
            # The API hides what a token may not see behind 404, so this is not proof of absence.
            raise HandoffError(
                "The workspace does not exist, or the token may not see it. "
                f"Workspaces that it sees: {listing(sorted(self.workspaces())) or 'none'}."
            )
        attributes, relationships = found["data"]["attributes"], found["data"].get("relationships", {})
        self._locked[workspace] = bool(attributes.get("locked"))
        self._ids[workspace] = found["data"]["id"]
        version = self._state_version(workspace)
        may_read = attributes.get("permissions", {}).get("can-read-state-versions", True)
        if not version and may_read and not relationships.get("current-state-version", {}).get("data"):
            return None
        url = version and version["data"]["attributes"].get("hosted-state-download-url")
        if not url or (data := self._web.get(urljoin(self._api, url))) is None:
            raise HandoffError("Access is denied. The token needs the permission to read state versions.")
        self.versions[workspace] = version["data"].get("id")
        return data

    def version(self, workspace: str) -> object:
        return self._state_version(workspace)["data"]["id"]

    def _state_version(self, workspace: str) -> Any:
        return self._web.get_json(f"{self._api}/workspaces/{self._ids[workspace]}/current-state-version")

    def lock_note(self, workspace: str) -> bytes | None:
        return b"" if self._locked.get(workspace) else None

    def search(self, kind: str, query: dict[str, str]) -> Iterator[tuple[str, str]]:
        """Yield the name and id of each of the organization's `workspaces` or `projects`, through all pages."""
        number = 1
        while number:
            page = self._web.get_json(f"{self._own}/{kind}?{urlencode(query | _page(number))}")
            if page is None:
                raise HandoffError(
                    f"The organization {self._organization} does not exist, or the token may not see it."
                )
            yield from ((item["attributes"]["name"], item["id"]) for item in page["data"])
            following = page.get("meta", {}).get("pagination", {}).get("next-page") or 0
            number = following if following > number else 0


def _page(number: int) -> dict[str, str]:
    return {"page[number]": str(number), "page[size]": "100"}

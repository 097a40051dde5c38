# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The login arguments that the s3 backend and the aws_kms key provider share."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._aws.session import Login, Session, aws_errors
from .._common.duration import parse_duration
from .._common.errors import HandoffError
from .arguments import Arguments
from .backends.base import NeedsBinary, Settings


class AwsLogin:
    """The login that the arguments describe. `role` is the one that Terragrunt assumes first, if any."""

    def __init__(self, arguments: Arguments, timeout: float, role: dict[str, Any] | None = None) -> None:
        self._arguments = arguments
        self._endpoints = arguments.block("endpoints")
        self._endpoints.ignore("iam")
        self._endpoints.delegate("sso")
        self._allowed = arguments.texts("allowed_account_ids")
        self._forbidden = arguments.texts("forbidden_account_ids")
        self.config: dict[str, Any] = {
            name: True for name in ("use_fips_endpoint", "use_dualstack_endpoint") if arguments.flag(name)
        }
        authority = arguments.path("custom_ca_bundle")
        self._login = Login(
            region=arguments.text("region") or None,
            profile=arguments.text("profile") or None,
            access_key=arguments.secret("access_key") or None,
            secret_key=arguments.secret("secret_key") or None,
            session_token=arguments.secret("token") or None,
            config_file=_one_file(arguments, "shared_config_file", "AWS_SHARED_CONFIG_FILE"),
            credentials_file=_one_file(arguments, "shared_credentials_file"),
            instance_role=not arguments.flag("skip_metadata_api_check"),
            web_identity=_web_identity(arguments),
            roles=_roles(arguments),
            sts_endpoint=self.endpoint("sts", "sts_endpoint"),
            sts_region=arguments.text("sts_region") or None,
            verify=False if arguments.flag("insecure") else authority or None,
            proxies={kind: url for kind in ("http", "https") if (url := arguments.secret(f"{kind}_proxy"))} or None,
            timeout=timeout,
        )
        # Terragrunt passes the role's keys in the environment, which loses to a login in the arguments.
        if role and not (self._login.profile or self._login.access_key or self._login.web_identity):
            self._login = _after_role(role, self._login)
            arguments.secrets.append(role.get("WebIdentityToken", ""))
        for name in ("no_proxy", "ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"):
            arguments.delegate(name)
        arguments.ignore("iam_endpoint max_retries retry_mode skip_credentials_validation skip_get_ec2_platforms")
        arguments.ignore("skip_region_validation skip_requesting_account_id")

    def endpoint(self, service: str, old_argument: str) -> str | None:
        """Return a service's URL from `endpoints`, else the older argument, else the environment."""
        variables = (f"AWS_ENDPOINT_URL_{service.upper()}", f"AWS_{service.upper()}_ENDPOINT")
        fallback = self._arguments.text(old_argument, *variables)
        url = self._endpoints.text(service) or fallback
        return (url if "://" in url else f"https://{url}") if url else None

    def connect(self) -> Session:
        session = Session(self._login)
        if self._allowed or self._forbidden:
            account = session.sts().get_caller_identity()["Account"]
            if account in self._forbidden or account not in (self._allowed or [account]):
                rule = "forbidden_account_ids" if account in self._forbidden else "allowed_account_ids"
                raise HandoffError(f"The credentials belong to the account {account}, which {rule} rules out.")
        return session


def role_variables(settings: Settings) -> dict[str, str]:
    """Assume Terragrunt's role, and return its keys in the variables in which Terragrunt passes them to Terraform."""
    login = _after_role(settings.role or {}, Login(region=settings.arguments.get("region")))
    with aws_errors("assume the role of the Terragrunt unit"):
        return {name.upper(): key for name, key in Session(login).assumed_keys.items()}


def _after_role(role: dict[str, Any], login: Login) -> Login:
    if "WebIdentityToken" in role:
        return login._replace(web_identity=role)
    return login._replace(roles=(role, *login.roles))


def _one_file(arguments: Arguments, name: str, *variables: str) -> str | None:
    single = arguments.path(name, *variables)
    paths = arguments.texts(f"{name}s")
    if len(paths) > 1:
        raise NeedsBinary(f"With several {name}s, AWS is not called directly.")
    return arguments.locate(paths[0]) if paths else single or None


def _roles(arguments: Arguments) -> tuple[dict[str, Any], ...]:
    """Return the role of `assume_role`, or of the arguments that stood at the top level before it existed."""
    old, new = _role(arguments, "assume_role_"), _role(arguments.block("assume_role"), "")
    role = new if "RoleArn" in new else old
    return (role,) if "RoleArn" in role else ()


def _role(arguments: Arguments, prefix: str) -> dict[str, Any]:
    return _session(arguments, prefix) | _present(
        ExternalId=arguments.secret("external_id"),
        SourceIdentity=arguments.text("source_identity"),
        Tags=[{"Key": key, "Value": str(value)} for key, value in arguments.mapping(f"{prefix}tags").items()],
        TransitiveTagKeys=arguments.texts(f"{prefix}transitive_tag_keys"),
    )


def _web_identity(arguments: Arguments) -> dict[str, Any] | None:
    if not arguments.mapping("assume_role_with_web_identity"):
        return None
    block = arguments.block("assume_role_with_web_identity")
    token = block.secret("web_identity_token", "AWS_WEB_IDENTITY_TOKEN")
    file = block.path("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE")
    if file and not token:
        block.secrets.append(token := Path(file).read_text().strip())
    return _session(block, "") | {
        "RoleArn": block.required("role_arn", "AWS_ROLE_ARN"),
        "WebIdentityToken": token or block.required("web_identity_token_file"),
    }


def _session(arguments: Arguments, prefix: str) -> dict[str, Any]:
    """Return the parameters that both ways to assume a role take."""
    duration = arguments.text("assume_role_duration_seconds" if prefix else "duration")
    return _present(
        RoleArn=arguments.text("role_arn"),
        RoleSessionName=arguments.text("session_name"),
        DurationSeconds=duration and int(parse_duration(duration, "The role's duration")),
        Policy=arguments.text(f"{prefix}policy"),
        PolicyArns=[{"arn": arn} for arn in arguments.texts(f"{prefix}policy_arns")],
    )


def _present(**parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value}

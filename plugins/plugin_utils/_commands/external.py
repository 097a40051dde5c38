# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Run any command as a Terraform `external` data source.

The command gets the query on stdin and as TF_QUERY_<KEY> variables. Its exact output becomes result.stdout.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import stat
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from ._query import parse_query, read_query, string_map

_PREFIX = "TF_QUERY_"
_LONGEST_VARIABLE = 128 * 1024 - 2
"""Linux starts no program with more bytes than this in the name and value of one variable."""
_SHOWN = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--json] [--log FILE] -- COMMAND..."
    parser.add_argument("--json", action="store_true", help="the command prints a JSON object, which is the result")
    parser.add_argument(
        "--log", type=Path, metavar="FILE", help="append the query, output, stderr and status to this file (mode 0600)"
    )
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="the program and its arguments; no shell is used")


def run(options: argparse.Namespace) -> int:
    program, query = options.command[0], read_query()
    with _log_entry(options.log) as entry:
        entry.update(command=options.command, stdin=_readable(query))
        try:
            process = subprocess.run(
                options.command, input=query, env=_environment(query), capture_output=True, check=False
            )
        except OSError as error:
            raise HandoffError(
                f"Cannot start {program!r} in {Path.cwd()}: {error.strerror}. "
                "Name an executable file, and give each argument as an item of its own."
            ) from error
        entry.update(stdout=_readable(process.stdout), stderr=_readable(process.stderr), status=process.returncode)
        sys.stderr.buffer.write(process.stderr)
        sys.stderr.flush()
        if status := process.returncode:
            ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
            advice = f"Its input and output are in {options.log}" if options.log else "--log FILE records its output"
            raise HandoffError(f"{program} {ending}. {advice}.")
        result = (_json_result if options.json else _text_result)(process.stdout, program)
    print(json.dumps(result))
    return 0


def _environment(query: bytes) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_PREFIX)}
    keys: dict[str, str] = {}
    for key, value in parse_query(query).items():
        name = _PREFIX + re.sub("[^A-Z0-9]", "_", key.upper())
        if keys.setdefault(name, key) != key:
            raise HandoffError(f"The query keys {keys[name]!r} and {key!r} would both be {name}. Rename one.")
        if "\0" in value or len(name) + len(value.encode(errors="replace")) > _LONGEST_VARIABLE:
            print(f"{key!r} is on stdin only: no variable can hold 128 KiB or a NUL.", file=sys.stderr, flush=True)
        else:
            environment[name] = value
    return environment


def _text_result(output: bytes, program: str) -> dict[str, str]:
    try:
        return {"stdout": output.decode()}
    except UnicodeDecodeError as error:
        raise HandoffError(
            f"The output of {program} is not UTF-8 at byte {error.start}, and Terraform holds only text. "
            "Have the command print base64."
        ) from None


def _json_result(output: bytes, program: str) -> dict[str, str]:
    try:
        return string_map(output, f"The output of {program}")
    except ValueError as error:
        text = _readable(output[:_SHOWN]) + ("..." if len(output) > _SHOWN else "")
        raise HandoffError(
            f"The output of {program} is not one JSON object ({error}). "
            f"Send messages to stderr, or leave out --json to take the text as it is. It printed:\n{text or 'nothing'}"
        ) from None


def _readable(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


@contextmanager
def _log_entry(path: Path | None) -> Iterator[dict[str, Any]]:
    """A record that is appended to the log however the block ends, in one write, since data sources run together."""
    entry: dict[str, Any] = {"time": time.strftime("%Y-%m-%dT%H:%M:%S%z")}
    if path is None:
        yield entry
        return
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.fchmod(descriptor, 0o600)
    except OSError as error:
        raise HandoffError(f"Cannot write the log {path}: {error.strerror}. Give --log another file.") from error
    try:
        yield entry
    except HandoffError as error:
        entry["error"] = str(error)
        raise
    finally:
        os.write(descriptor, json.dumps(entry).encode() + b"\n")
        os.close(descriptor)

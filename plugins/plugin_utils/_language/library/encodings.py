# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions that encode and decode text: Base64, gzip, URLs and CSV."""

from __future__ import annotations

import base64
import csv
import gzip
import io
import re
import zlib
from urllib.parse import quote_plus, unquote_plus

from ..errors import Invalid
from ..limits import MAX_CHARACTERS, check_characters
from ..types import STRING, ObjectType
from ..values import List
from .function import Function

_CSV_FIELD = r'(?:"(?:[^"]|"")*+"|[^",\n]*+)'
_CSV = re.compile(rf"{_CSV_FIELD}(?:[,\n]{_CSV_FIELD})*+")


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    letters = text.replace("\n", "").replace("\r", "")
    if len(letters) % 4 or not re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", letters):
        raise Invalid("The text is not valid Base64.")
    return base64.b64decode(letters)


def _gunzip(text: str) -> str:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(from_base64(text))).read(MAX_CHARACTERS + 1)
    except (OSError, EOFError, zlib.error):
        raise Invalid("The data is not in the gzip format.") from None
    check_characters(len(data))
    return data.decode()


def _codec(name: str) -> str:
    """Return Python's name for one of IANA's character encodings."""
    try:
        "".encode(name)
    except LookupError:
        raise Invalid("The encoding is not known. Give one of IANA's names, such as UTF-16LE.") from None
    return name


def _encode_text(text: str, encoding: str) -> str:
    if encoding.upper() == "UTF-16":
        return to_base64(f"\ufeff{text}".encode("utf-16-be"))
    return to_base64(text.encode(_codec(encoding)))


def _decode_text(text: str, encoding: str) -> str:
    data = from_base64(text)
    # With no byte order mark, Python takes the machine's order and Terraform the big-endian one.
    if encoding.upper() == "UTF-16" and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding = "utf-16-be"
    return data.decode(_codec(encoding))


def _decode_url(text: str) -> str:
    if re.search("%(?![0-9a-fA-F]{2})", text):
        raise Invalid("A % must be followed by two hexadecimal digits.")
    return unquote_plus(text)


def _decode_csv(text: str) -> List:
    text = text.replace("\r\n", "\n")
    if not _CSV.fullmatch(text):
        raise Invalid("The CSV has a quotation mark out of place.")
    try:
        names, *rows = filter(None, csv.reader(io.StringIO(text)))
    except csv.Error:
        raise Invalid("The CSV has a stray carriage return, or a field of more than 128 KiB.") from None
    if len(set(names)) < len(names) or any(len(row) != len(names) for row in rows):
        raise Invalid("The columns must have different names, and each row must have them all.")
    return List((dict(zip(names, row, strict=True)) for row in rows), ObjectType(dict.fromkeys(names, STRING)))


FUNCTIONS = {
    "base64decode": Function(lambda text: from_base64(text).decode(), [STRING]),
    "base64encode": Function(lambda text: to_base64(text.encode()), [STRING]),
    "base64gunzip": Function(_gunzip, [STRING]),
    "base64gzip": Function(lambda text: to_base64(gzip.compress(text.encode(), mtime=0)), [STRING]),
    "csvdecode": Function(_decode_csv, [STRING]),
    "textdecodebase64": Function(_decode_text, [STRING, STRING]),
    "textencodebase64": Function(_encode_text, [STRING, STRING]),
    "urldecode": Function(_decode_url, [STRING]),
    "urlencode": Function(quote_plus, [STRING]),
}

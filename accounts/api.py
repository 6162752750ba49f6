"""What the apps' API views share: the caller's token, and records as the bodies of requests and responses."""

from typing import TypeVar

import msgspec
from django.http import HttpResponse
from rest_framework.request import Request

from accounts.models import Token
from cortad.errors import CortadError

MAX_BODY_BYTES = 32 * 2**20
"""A read of a large monorepo is about 2 MB, and a full batch of long transcripts about 10 MB."""

Body = TypeVar("Body")


def token_of(request: Request) -> Token:
    assert isinstance(request.auth, Token)
    return request.auth


def body_of(request: Request, kind: type[Body], most_bytes: int = MAX_BODY_BYTES) -> Body:
    content = request._request.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise CortadError(f"The request is over the limit of {most_bytes:,} bytes.")
    if b"\\u0000" in content:
        # PostgreSQL cannot store NUL, so it is replaced for both databases alike. An escaped backslash starts none.
        content = content.replace(rb"\\", rb"\u005c").replace(rb"\u0000", rb"\ufffd")
    try:
        return msgspec.json.decode(content or b"{}", type=kind, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise CortadError(f"The request could not be read: {error}.") from None


def json_response(record: object) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(record), content_type="application/json")

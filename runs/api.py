"""The connector's side of the API. Bodies are the records of `cortad.schema.protocol`."""

from collections.abc import Callable
from typing import TypeVar
from uuid import UUID

import msgspec
from django.http import HttpResponse
from rest_framework.decorators import api_view
from rest_framework.request import Request

from accounts.models import Token
from cortad.errors import CortadError
from cortad.schema.protocol import Batch, Hello, Leave, Left, NextMessage, Orders, Poll, Report, SoFar, Welcome
from runs.connectors import connector_for, connector_leave, connector_open, connector_report
from runs.holding import hold
from runs.models import Connector
from runs.playing import orders_for, transcripts_store, user_reacts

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


def _answer(record: object) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(record), content_type="application/json")


def _in_session(view: Callable[[Request, Connector], HttpResponse]) -> Callable[..., HttpResponse]:
    def with_connector(request: Request, session: UUID) -> HttpResponse:
        token = token_of(request)
        return view(request, connector_for(project=token.project, user=token.user, session=session))

    return api_view(["POST"])(with_connector)


@api_view(["POST"])
def hello(request: Request) -> HttpResponse:
    token = token_of(request)
    return _answer(
        Welcome(session=connector_open(project=token.project, user=token.user, hello=body_of(request, Hello)))
    )


@_in_session
def report(request: Request, connector: Connector) -> HttpResponse:
    connector_report(connector=connector, report=body_of(request, Report))
    return _answer({})


@_in_session
def orders(request: Request, connector: Connector) -> HttpResponse:
    poll = body_of(request, Poll)
    given = orders_for(connector=connector, poll=poll)
    response = _answer(given)
    if given == Orders():
        hold(response, connector, poll.wait)
    return response


@_in_session
def transcripts(request: Request, connector: Connector) -> HttpResponse:
    transcripts_store(connector=connector, played=body_of(request, Batch).played)
    return _answer({})


@_in_session
def next_message(request: Request, connector: Connector) -> HttpResponse:
    so_far = body_of(request, SoFar)
    return _answer(NextMessage(text=user_reacts(connector=connector, trial_id=so_far.trial, turns=so_far.turns)))


@_in_session
def leave(request: Request, connector: Connector) -> HttpResponse:
    return _answer(Left(left=connector_leave(connector=connector, only_if_idle=body_of(request, Leave).only_if_idle)))

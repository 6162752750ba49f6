"""The connector's side of the API. Bodies are the records of `cortad.schema.protocol`."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpResponse
from rest_framework.decorators import api_view
from rest_framework.request import Request

from accounts.api import body_of, json_response, token_of
from cortad.schema.protocol import Batch, Hello, Leave, Left, NextMessage, Orders, Poll, Report, SoFar, Welcome
from runs.connectors import connector_for, connector_leave, connector_open, connector_report
from runs.holding import hold
from runs.models import Connector
from runs.playing import orders_for, transcripts_store, user_reacts


def _in_session(view: Callable[[Request, Connector], HttpResponse]) -> Callable[..., HttpResponse]:
    def with_connector(request: Request, session: UUID) -> HttpResponse:
        token = token_of(request)
        return view(request, connector_for(project=token.project, user=token.user, session=session))

    return api_view(["POST"])(with_connector)


@api_view(["POST"])
def hello(request: Request) -> HttpResponse:
    token = token_of(request)
    return json_response(
        Welcome(session=connector_open(project=token.project, user=token.user, hello=body_of(request, Hello)))
    )


@_in_session
def report(request: Request, connector: Connector) -> HttpResponse:
    connector_report(connector=connector, report=body_of(request, Report))
    return json_response({})


@_in_session
def orders(request: Request, connector: Connector) -> HttpResponse:
    poll = body_of(request, Poll)
    given = orders_for(connector=connector, poll=poll)
    response = json_response(given)
    if given == Orders():
        hold(response, connector, poll.wait)
    return response


@_in_session
def transcripts(request: Request, connector: Connector) -> HttpResponse:
    transcripts_store(connector=connector, played=body_of(request, Batch).played)
    return json_response({})


@_in_session
def next_message(request: Request, connector: Connector) -> HttpResponse:
    so_far = body_of(request, SoFar)
    return json_response(NextMessage(text=user_reacts(connector=connector, trial_id=so_far.trial, turns=so_far.turns)))


@_in_session
def leave(request: Request, connector: Connector) -> HttpResponse:
    return json_response(
        Left(left=connector_leave(connector=connector, only_if_idle=body_of(request, Leave).only_if_idle))
    )

"""The engine's side of the API. Bodies are the records of `cortad.improve.records`."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpResponse
from rest_framework.decorators import api_view
from rest_framework.request import Request

from accounts.api import body_of, json_response, token_of
from cortad.improve.asks import Ask
from cortad.improve.records import Board, Cases, Order, Progress, Reply, Source, Switch, TraceQuery, Traces
from cortad.schema.base import Record
from improve import folders, jobs, traces
from improve.asking import answer_to
from improve.models import Folder
from improve.sources import cases_from
from runs.holding import hold
from runs.scope import scope_of

POLL_SECONDS = 10
"""How long a poll for orders is held: a third of the SILENCE after which its connector is taken to be gone."""

Body = TypeVar("Body")


def _folder(request: Request, workspace: str) -> Folder:
    token = token_of(request)
    return folders.folder_of(project=token.project, user=token.user, workspace=workspace)


def _endpoint(kind: type[Body], act: Callable[[Folder, Body], object]) -> Any:
    @api_view(["POST"])
    def view(request: Request, workspace: str) -> HttpResponse:
        body = body_of(request, kind)
        return json_response(act(_folder(request, workspace), body) or Record())

    return view


def _board(folder: Folder, board: Board) -> object:
    folders.board_store(folder=folder, board=board)
    return folders.standing_of(folder)


def _schedule(folder: Folder, switch: Switch) -> object:
    folders.schedule_switch(folder=folder, on=switch.on)
    return folders.standing_of(folder)


def _cases(folder: Folder, source: Source) -> Cases:
    assert folder.user
    scope = scope_of(project=folder.project, user=folder.user, workspace=folder.workspace)
    return Cases(cases=cases_from(scope=scope, id=source.id))


@api_view(["POST"])
def _orders(request: Request, workspace: str) -> HttpResponse:
    folder = _folder(request, workspace)
    connector = folder.connector
    response = json_response(Reply(order=(order := folders.next_order(folder))))
    if connector and not order:
        hold(response, connector, POLL_SECONDS)
    return response


ACTIONS = {
    "board": _endpoint(Board, _board),
    "start": _endpoint(Order, lambda folder, order: jobs.job_begin(folder=folder, order=order)),
    "progress": _endpoint(Progress, lambda folder, beat: Reply(stop=jobs.job_progress(folder=folder, progress=beat))),
    "stop": _endpoint(Record, lambda folder, _: jobs.job_stop(project=folder.project).record),
    "orders": _orders,
    "ask": _endpoint(Ask, lambda folder, ask: answer_to(folder=folder, ask=ask)),
    "traces": _endpoint(Traces, lambda folder, upload: traces.traces_store(folder=folder, upload=upload)),
    "export": _endpoint(TraceQuery, lambda folder, query: traces.traces_page(folder=folder, query=query)),
    "audit": _endpoint(TraceQuery, lambda folder, query: traces.token_audit(folder=folder, query=query)),
    "schedule": _endpoint(Switch, _schedule),
    "cases": _endpoint(Source, _cases),
}

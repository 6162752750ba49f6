"""The shapes to try on an endpoint, from its fields, its neighbouring routes and the user's overrides."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from cortad.app import vocabulary as words
from cortad.app.browser import Response
from cortad.app.openapi import Api
from cortad.app.shapes import Fill, Messages, Request, Shape, merged, places_in
from cortad.app.templates import Inputs, carriers, surroundings
from cortad.config import Override
from cortad.schema.read import Endpoint, RequestField

_PLACEHOLDERS: dict[str, Fill | Messages] = {fill.value: fill for fill in Fill} | {
    "{messages}": words.OPENAI,
    "{ui_messages}": words.VERCEL_UI,
    "{history}": replace(words.OPENAI, with_current=False),
}
_THREADS = re.compile(r"/(thread|conversation|session|chat)s?(/(new|create|start))?/?$")
_BEGINS = re.compile(r"/(new|start)([-_](thread|conversation|session|chat))?/?$")


def candidates(
    endpoint: Endpoint, fields: Sequence[RequestField], override: Override, api: Api
) -> Iterator[list[Shape]]:
    """For each way to carry the user's words, the shapes to try in turn for as long as the app refuses them."""
    tables = override.json, override.form, override.query, override.path
    given = {
        place: _placed(table) for place, table in zip(("json", "form", "query", "path"), tables, strict=True) if table
    }
    stated = any(
        place is Fill.MESSAGE or (isinstance(place, Messages) and place.with_current) for place in places_in(given)
    )
    if endpoint.protocol in ("chatkit", "ag-ui"):
        fields = [field for field in fields if field.place != "json"]
    fields = [*fields, *_path_fields(endpoint.path, fields)]
    around = surroundings(fields), surroundings(fields, optional=True), surroundings(fields, identity=False)
    if stated:
        around = (surroundings([field for field in fields if field.place == "path"]),) * 3
    for carrier in [{}] if stated else carriers(endpoint, fields):
        usual, full, bare = (
            _shape(endpoint, merged(merged(inputs, carrier), given), override, api) for inputs in around
        )
        yield [*_thread_variants(usual, api), full, bare, replace(usual, multipart="form" in usual.send.inputs)]


def thread_path(path: str) -> str | None:
    """The part of a path before the parameter that names its thread: `/threads/` of `/threads/{id}/messages`."""
    for parameter in re.finditer(r"\{(\w+)\}", path):
        before = path[: parameter.start()]
        if words.names_thread(parameter[1]) or (_THREADS.search(before) and parameter[1] in ("id", "pk", "uuid")):
            return before
    return None


def _path_fields(path: str, fields: Sequence[RequestField]) -> list[RequestField]:
    known = {field.name for field in fields if field.place == "path" and field.required}
    return [
        RequestField(name=name, place="path", required=True)
        for name in re.findall(r"\{(\w+)\}", path)
        if name not in known
    ]


def _placed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _placed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_placed(item) for item in value]
    return _PLACEHOLDERS.get(value, value) if isinstance(value, str) else value


def _shape(endpoint: Endpoint, inputs: Inputs, override: Override, api: Api) -> Shape:
    if (before := thread_path(endpoint.path)) is not None:
        name = endpoint.path[len(before) + 1 :].partition("}")[0]
        if name not in override.path and not places_in(inputs["path"][name]):
            inputs = merged(inputs, {"path": {name: Fill.THREAD}})
    if "json" in inputs and "form" in inputs:
        # One request has one body, and it goes where the user's words are.
        place = "form" if Fill.MESSAGE in places_in(inputs["form"]) else "json"
        body = merged(inputs["json" if place == "form" else "form"], inputs[place])
        inputs = {key: value for key, value in inputs.items() if key not in ("json", "form")} | {place: body}
    send = Request(endpoint.method, endpoint.path, inputs)
    is_chatkit = endpoint.protocol == "chatkit"
    return Shape(
        send,
        later=replace(send, inputs=merged(inputs, {"json": words.CHATKIT_LATER})) if is_chatkit else None,
        create=_beside(send, override.create, api) if override.create else None,
        fetch=_beside(send, override.fetch, api) if override.fetch else None,
    )


def _beside(send: Request, label: str, api: Api) -> Request:
    """A request to a neighbouring route, about the same thread and user."""
    method, path = label.split(" ", 1)
    inputs = surroundings(api.fields(label))
    if method != "GET":
        inputs.setdefault("json", {})
    unnamed = dict.fromkeys(re.findall(r"\{(\w+)\}", path), Fill.THREAD)
    return Request(method, path, inputs | {"path": unnamed | send.inputs.get("path", {})})


def with_fetch(shape: Shape, api: Api) -> Shape:
    """The shape for an endpoint that answers with nothing, and lists its messages at the same address."""
    return replace(shape, fetch=_beside(shape.send, f"GET {shape.send.path}", api))


def _thread_variants(shape: Shape, api: Api) -> list[Shape]:
    """The client names the thread; or the server does, in its first reply or at a route that makes one."""
    if shape.create:
        return [replace(shape, server_picks_thread=True), shape]
    if not {Fill.THREAD, Fill.THREAD_NUMBER} & {
        each for each in places_in(shape.send.inputs) if isinstance(each, Fill)
    }:
        return [shape]
    picked = replace(shape, server_picks_thread=True)
    before = thread_path(shape.send.path)
    parent = shape.send.path.rstrip("/").rpartition("/")[0]
    paths = [
        path
        for path in api.paths("POST") or ([] if before else api.named)
        if "{" not in path and (_THREADS.search(path) or _BEGINS.fullmatch(path.removeprefix(parent)))
    ]
    if before:
        paths = list(dict.fromkeys((*paths, before.rstrip("/"), before)))
    elif not api.paths("POST"):
        usual = (f"{parent}/{name}" for name in ("sessions", "session", "conversations", "threads"))
        paths = list(dict.fromkeys((*paths, *usual)))
    made = [
        replace(picked, create=_beside(shape.send, f"POST {path}", api)) for path in paths if path != shape.send.path
    ]
    return [shape, *made] if before else [shape, picked, *made]


def with_thread(shape: Shape, name: str, given_in: Response) -> Shape:
    """The shape that sends back, as the server gave it, a thread id which the source did not show."""
    place = shape.send.place_of_fields
    if name in given_in.headers:
        place = "header"
    elif spelled := re.search(f'"({re.escape(name).replace("_", "_?")})"'.encode(), given_in.body, re.IGNORECASE):
        name = spelled[1].decode()
    send = replace(shape.send, inputs=merged(shape.send.inputs, {place: {name: Fill.THREAD}}))
    return replace(shape, send=send, server_picks_thread=True)

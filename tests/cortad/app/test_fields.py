"""What an app's OpenAPI document and its errors tell of an endpoint's fields."""

import json

import pytest

from cortad.app.candidates import candidates
from cortad.app.openapi import Api
from cortad.app.shapes import Fill, render
from cortad.config import Override
from tests.support.apps import endpoint

MESSAGE = {"required": ["role", "content"], "properties": {"role": {"enum": ["user"]}, "content": {"type": "string"}}}


def fields_of(schema):
    operation = {"requestBody": {"content": {"application/json": {"schema": schema}}}}
    return Api(json.dumps({"s": schema, "paths": {"/chat": {"post": operation}}}).encode()).fields("POST /chat")


def first_body(schema):
    [shape, *_] = next(candidates(endpoint("/chat"), fields_of(schema), Override(), Api()))
    return render(dict(shape.send.inputs), {Fill.MESSAGE: "Hi"})["json"]


def test_a_body_may_be_a_bare_list_of_messages():
    assert first_body({"type": "array", "items": MESSAGE}) == [{"role": "user", "content": "Hi"}]


def test_a_schema_that_holds_itself_keeps_its_outermost_fields():
    properties = dict.fromkeys("abcdefgh", {"$ref": "#/s"}) | {"question": {"type": "string"}}  # noqa: RUF024
    assert first_body({"properties": properties, "required": ["question"]}) == {"question": "Hi"}


@pytest.mark.parametrize(("stated", "limit"), [(90, 90), (90.0, 90), (0, None), (-1, None), ("many", None)])
def test_only_a_length_that_a_message_can_have_limits_it(stated, limit):
    [field] = fields_of({"properties": {"text": {"type": "string", "maxLength": stated}}})
    assert field.max_length == limit

"""`POST /api/v1/connect`, which trades a connect code for a token."""

from typing import Annotated

from msgspec import Meta, to_builtins
from rest_framework.decorators import api_view, authentication_classes, permission_classes, throttle_classes
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import body_of
from accounts.rate_limits import ConnectThrottle
from accounts.services import connect_code_redeem
from cortad.schema.base import Record

MAX_BODY_BYTES = 64 * 2**10
"""Far more than a code and a name. Anyone can post here."""


class Code(Record, kw_only=True, frozen=True):
    code: Annotated[str, Meta(max_length=100, description="The connect code, in any case and with or without dashes.")]
    name: Annotated[str, Meta(description="What to call the token, such as the machine's name.")] = "Connector"


class Connected(Record, kw_only=True, frozen=True):
    token: str
    project: dict[str, str]


@api_view(["POST"])
@authentication_classes([])
@permission_classes([])
@throttle_classes([ConnectThrottle])
def connect(request: Request) -> Response:
    given = body_of(request, Code, MAX_BODY_BYTES)
    token, secret = connect_code_redeem(code=given.code, name=given.name)
    project = {"id": str(token.project.pk), "name": token.project.name}
    return Response(to_builtins(Connected(token=secret, project=project)))

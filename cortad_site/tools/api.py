from rest_framework import status
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api import body_of, token_of
from cortad.schema.tools import TOOLS, Arguments
from cortad_site.tools.table import Refused, tool_call
from runs.holding import hold

MAX_ARGUMENT_BYTES = 64 * 2**10


@api_view(["GET"])
def tools(request: Request) -> Response:
    return Response({"text": f"The tools are {', '.join(TOOLS)}.", "data": {"tools": list(TOOLS)}})


@api_view(["POST"])
def tool(request: Request, name: str) -> Response:
    arguments = body_of(request, Arguments, MAX_ARGUMENT_BYTES)
    try:
        answer = tool_call(name=name, token=token_of(request), arguments=arguments)
    except Refused as refusal:
        return Response({"text": str(refusal), "data": refusal.data}, status=status.HTTP_402_PAYMENT_REQUIRED)
    response = Response({"text": answer.text, "data": answer.data})
    if answer.waits_on:
        hold(response, answer.waits_on, arguments.wait)
    return response

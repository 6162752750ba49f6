"""What the providers have in common: one request, and the meaning of a refusal."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Any

import httpx2
import msgspec
from pydantic import BaseModel
from yarl import URL

from cortad.llm.config import ModelConfig
from cortad.llm.errors import ModelError, RateLimited, Transient, Unsupported, Unusable
from cortad.llm.transport import Response, Transport
from cortad.schema.conversation import Usage
from cortad.throttle import wait_asked_in

Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]

# The SDKs add headers from the environment (OPENAI_ORG_ID, *_CUSTOM_HEADERS), which belong to the user's app.
_SDK_HEADERS = ("accept", "user-agent", "anthropic-version")

_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)
_BAD_KEY = re.compile(r"invalid_api_key|API key not valid|valid API key", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(r"model_not_found|invalid model|not a valid model|model not exist", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long", re.IGNORECASE)
_NO_SCHEMA = re.compile(r"response_format|json_schema|output_config|output.format|structured.output", re.IGNORECASE)


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Usage | None
    cut: bool
    refused: bool


class Provider(ABC):
    """The provider's SDK gives the URL, the headers and the form of a schema. `Transport` makes the calls."""

    def __init__(self, config: ModelConfig, like: httpx2.Request, credentials: dict[str, str], timeout: float) -> None:
        self._config = config
        self._enforces_schema = True
        headers = {name: like.headers[name] for name in _SDK_HEADERS if name in like.headers}
        headers |= credentials if config.key else {}
        self._transport = Transport(URL(str(like.url), encoded=True), headers, guarded=config.guarded, timeout=timeout)

    @staticmethod
    @abstractmethod
    def json_schema(schema: type[BaseModel]) -> dict[str, Any]:
        """The schema, in the subset of JSON Schema that the provider enforces."""

    @abstractmethod
    def _body(self, system: str, user: str, schema: type[BaseModel] | None, max_tokens: int) -> dict[str, Any]: ...

    @abstractmethod
    def _completion(self, content: bytes) -> Completion: ...

    @classmethod
    @cache
    def schema_text(cls, schema: type[BaseModel]) -> str:
        return json.dumps(cls.json_schema(schema), separators=(",", ":"))

    async def complete(self, system: str, user: str, schema: type[BaseModel], max_tokens: int) -> Completion:
        """Make one request. A ModelError's message is a clause about the model: "its key was refused"."""
        enforced = self._enforces_schema
        if not enforced or (self._config.url and self._config.provider != "azure"):
            # A compatible server may ignore the schema, or enforce it without showing it to the model.
            system += f"\n\nAnswer with one JSON object that fits this schema:\n{self.schema_text(schema)}"
        body = self._body(_encodable(system), _encodable(user), schema if enforced else None, max_tokens)
        response = await self._transport.post(msgspec.json.encode(body))
        if response.status >= 300:
            if response.status in (400, 422) and self._adapt(response.body.decode(errors="replace"), body, enforced):
                raise Unsupported("its server does not take the request's options")
            raise _refusal_error(response)
        try:
            return self._completion(response.body)
        except msgspec.DecodeError:
            raise Transient(f"its URL does not answer as the {self._config.provider} API does") from None

    def _adapt(self, complaint: str, body: dict[str, Any], enforced: bool) -> bool:
        """Do without what the server complained of, if that can be done without."""
        if enforced and _NO_SCHEMA.search(complaint):
            self._enforces_schema = False
            return True
        return False

    async def close(self) -> None:
        await self._transport.aclose()


@lru_cache(maxsize=64)
def request_of(client: Callable[..., Any], path: str, **options: Any) -> httpx2.Request:
    """The request that an SDK's client would post to the path. It is given a key, or it would look for the app's."""
    nowhere = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200)), trust_env=False)
    response: httpx2.Response = client(api_key="unused", http_client=nowhere, **options).post(
        path, cast_to=httpx2.Response, content=b""
    )
    return response.request


def _encodable(text: str) -> str:
    """JSON that an app wrote may have held half a surrogate pair."""
    return text.encode(errors="replace").decode()


def _refusal_error(response: Response) -> ModelError:
    """A provider's own words may echo the conversation or the key, so they are searched but never passed on."""
    status, said = response.status, response.body.decode(errors="replace")
    if status in (401, 403) or _BAD_KEY.search(said):
        return Unusable(f"its key was refused (HTTP {status}); check the key")
    if status == 402 or _NO_CREDIT.search(said):
        return Unusable(f"its account is out of credit (HTTP {status})")
    if status in (404, 405) or _UNKNOWN_MODEL.search(said):
        return Unusable(f"its server knows no such model or path (HTTP {status}); check the name and the URL")
    if status < 400:
        return Unusable(f"its URL redirects (HTTP {status}); give the final URL")
    retry_after = wait_asked_in(response.headers)
    if status in (429, 529) or (status == 503 and retry_after is not None):
        return RateLimited(f"it is rate-limited or overloaded (HTTP {status})", retry_after)
    if status == 413 or _TOO_LONG.search(said):
        return ModelError(f"the request is too long for it (HTTP {status})")
    if status in (408, 409) or status >= 500:
        return Transient(f"its server failed (HTTP {status})")
    return ModelError(f"its server refused the request (HTTP {status})")

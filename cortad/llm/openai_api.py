"""Chat completions: OpenAI, Azure OpenAI and compatible servers."""

from functools import cache
from typing import Annotated, Any

import httpx2
import msgspec
import openai
from pydantic import BaseModel

from cortad.llm.config import ModelConfig
from cortad.llm.provider import Completion, Count, Provider, request_of
from cortad.schema.conversation import Usage

OPENAI_URL = "https://api.openai.com/v1"
PATH = "/chat/completions"
AZURE_API_VERSION = "2024-10-21"
"""The first generally available version with structured output. `?api-version=` in the URL picks another."""


class _Details(msgspec.Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: Count = 0
    completion_tokens: Count = 0
    prompt_tokens_details: _Details | None = None

    def usage(self) -> Usage:
        details = self.prompt_tokens_details or _Details()
        read, written = details.cached_tokens or 0, details.cache_write_tokens or 0
        fresh = max(0, self.prompt_tokens - read - written)
        return Usage(input=fresh, output=self.completion_tokens, cache_read=read, cache_write=written)


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    finish_reason: str | None = None


class _Response(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


class OpenAIProvider(Provider):
    def __init__(self, config: ModelConfig, timeout: float) -> None:
        url = httpx2.URL(config.url or OPENAI_URL)
        base = str(url.copy_with(query=None)).rstrip("/").removesuffix(PATH)
        azure = config.provider == "azure"
        if azure:
            like = request_of(
                openai.AzureOpenAI,
                PATH,
                azure_endpoint=str(url.copy_with(query=None, path=url.path.partition("/openai")[0])),
                azure_deployment=config.name,
                api_version=url.params.get("api-version", AZURE_API_VERSION),
            )
        else:
            like = request_of(openai.OpenAI, PATH, base_url=base, default_query=url.params)
        credentials = {"api-key": config.key} if azure else {"authorization": f"Bearer {config.key}"}
        super().__init__(config, like, credentials, timeout)
        # OpenAI's reasoning models refuse the older name, and some compatible servers ignore the newer one.
        self._limit_name = "max_completion_tokens" if azure or base == OPENAI_URL else "max_tokens"

    @staticmethod
    @cache
    def json_schema(schema: type[BaseModel]) -> dict[str, Any]:
        return dict(openai.pydantic_function_tool(schema)["function"]["parameters"])

    def _body(self, system: str, user: str, schema: type[BaseModel] | None, max_tokens: int) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._config.name,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
            self._limit_name: max_tokens,
        }
        if schema:
            described = {"name": schema.__name__, "strict": True, "schema": self.json_schema(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        return body

    def _adapt(self, complaint: str, body: dict[str, Any], enforced: bool) -> bool:
        if "max_tokens" in body and "max_completion_tokens" in complaint:
            self._limit_name = "max_completion_tokens"
            return True
        return super()._adapt(complaint, body, enforced)

    def _completion(self, content: bytes) -> Completion:
        response = msgspec.json.decode(content, type=_Response)
        choice = response.choices[0]
        return Completion(
            text=choice.message.content or "",
            usage=response.usage.usage() if response.usage else None,
            cut=choice.finish_reason == "length",
            refused=bool(choice.message.refusal) or choice.finish_reason == "content_filter",
        )

"""Messages: Anthropic and compatible servers."""

from functools import cache
from typing import Any

import anthropic
import msgspec
from pydantic import BaseModel

from cortad.llm.config import ModelConfig
from cortad.llm.provider import Completion, Count, Provider, request_of
from cortad.schema.conversation import Usage

ANTHROPIC_URL = "https://api.anthropic.com"


class _Usage(msgspec.Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None

    def usage(self) -> Usage:
        return Usage(
            input=self.input_tokens,
            output=self.output_tokens,
            cache_read=self.cache_read_input_tokens or 0,
            cache_write=self.cache_creation_input_tokens or 0,
        )


class _Block(msgspec.Struct):
    text: str = ""


class _Response(msgspec.Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class AnthropicProvider(Provider):
    def __init__(self, config: ModelConfig, timeout: float) -> None:
        base = (config.url or ANTHROPIC_URL).rstrip("/").removesuffix("/messages").removesuffix("/v1")
        credentials = {"authorization": f"Bearer {config.key}"}
        if base != ANTHROPIC_URL:
            # Compatible servers read the key from either header.
            credentials["x-api-key"] = config.key
        like = request_of(anthropic.Anthropic, "/v1/messages", base_url=base, open_telemetry=False)
        super().__init__(config, like, credentials, timeout)

    @staticmethod
    @cache
    def json_schema(schema: type[BaseModel]) -> dict[str, Any]:
        return anthropic.transform_schema(schema)

    def _body(self, system: str, user: str, schema: type[BaseModel] | None, max_tokens: int) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._config.name,
            "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": user}],
            "max_tokens": max_tokens,
        }
        if schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": self.json_schema(schema)}}
        return body

    def _completion(self, content: bytes) -> Completion:
        response = msgspec.json.decode(content, type=_Response)
        return Completion(
            text="".join(block.text for block in response.content),
            usage=response.usage.usage() if response.usage else None,
            cut=response.stop_reason == "max_tokens",
            refused=response.stop_reason == "refusal",
        )

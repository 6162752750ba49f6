"""Asking a model for a structured answer, until it gives one or is shown not to."""

import asyncio
import random
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel

from cortad.llm.answers import T, read_answer
from cortad.llm.config import ModelConfig
from cortad.llm.errors import BadAnswer, ModelError, OverBudget, RateLimited, TimedOut, Transient, Unsupported, Unusable
from cortad.llm.tokens import Ledger, likely_tokens, most_usage
from cortad.schema.conversation import Usage
from cortad.throttle import Throttle

if TYPE_CHECKING:
    from cortad.llm.provider import Completion, Provider

TRIES = 3
"""For a bad answer, a timeout or a server's failure. Each try may be paid for."""
RATE_LIMITED_TRIES = 8
"""A rate-limited call costs nothing, and its pauses add up to about the minute that limits are counted in."""
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 90.0
"""Seconds. A longer `Retry-After` is a quota that will not come back while a task waits."""
THINKING_TOKENS = 4000
"""Added to the limit once an answer is cut off: reasoning models count their hidden thoughts against it."""


class Model:
    """One task's use of a model. `ask` is safe to call concurrently. `allowance` is in weighted tokens."""

    def __init__(
        self, config: ModelConfig, *, allowance: int | None = None, concurrency: int = 32, timeout: float = 120
    ) -> None:
        self.config = config
        self._timeout = timeout
        self._ledger = Ledger(allowance)
        self._throttle = Throttle(concurrency)
        self._provider: Provider | None = None
        self._extra_tokens = 0
        self._answered = 0
        self._unusable = ""

    @property
    def spent(self) -> list[Usage]:
        """One entry for each request, failed ones too."""
        return self._ledger.spent

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._provider:
            await self._provider.close()

    async def ask(
        self, *, system: str, user: str, schema: type[T], max_tokens: int, check: Callable[[T], None] | None = None
    ) -> T:
        """Put what calls have in common in `system`, which providers cache.

        `check` raises ValueError to have an answer asked for again; the model is shown its message.
        Raises OverBudget if the allowance cannot cover a call, and ModelError for any other failure.
        """
        answered_before = self._answered
        failures = refusals = 0
        advice = ""
        while True:
            try:
                completion = await self._call(system, user + advice, schema, max_tokens, refusals)
                return read_answer(self._text_of(completion), schema, check)
            except OverBudget:
                raise
            except Unsupported:
                continue
            except RateLimited as error:
                refusals += 1
                if refusals == RATE_LIMITED_TRIES:
                    raise self._give_up(error, for_good=self._answered == answered_before) from None
            except Transient as error:
                failures += 1
                if failures == TRIES:
                    raise self._give_up(error, for_good=self._answered == answered_before) from None
                await asyncio.sleep(_pause(failures))
            except BadAnswer as error:
                failures += 1
                if failures == TRIES:
                    raise self._give_up(error, for_good=False) from None
                advice = f"\n\nYour last answer to this was not accepted. {error.advice}"
            except ModelError as error:
                raise self._give_up(error, for_good=isinstance(error, Unusable)) from None

    async def _call(
        self, system: str, user: str, schema: type[BaseModel], max_tokens: int, refusals: int
    ) -> "Completion":
        provider = self._provider = self._provider or provider_class(self.config)(self.config, self._timeout)
        prompt = system + user + provider.schema_text(schema)
        async with self._throttle.slot():
            max_tokens += self._extra_tokens
            async with self._ledger.reserve(most_usage(prompt, max_tokens).weighted):
                if self._unusable:
                    raise Unusable(self._unusable)
                usage = Usage()
                try:
                    completion = await provider.complete(system, user, schema, max_tokens)
                except (TimedOut, asyncio.CancelledError):
                    usage = Usage(input=likely_tokens(prompt))
                    # A local server queues what it cannot run at once, so fewer calls each wait less.
                    self._throttle.slow_down(FIRST_PAUSE)
                    raise
                except RateLimited as error:
                    self._back_off(error, refusals)
                    raise
                else:
                    guess = Usage(input=likely_tokens(prompt), output=likely_tokens(completion.text))
                    usage = completion.usage if completion.usage and completion.usage.weighted else guess
                finally:
                    self._ledger.record(usage)
        self._answered += 1
        self._throttle.speed_up()
        return completion

    def _back_off(self, error: RateLimited, refusals: int) -> None:
        pause = _pause(refusals + 1) if error.retry_after is None else error.retry_after
        if pause > LONGEST_PAUSE:
            raise Unusable(f"{error}, and asks for a wait of {pause:.0f} seconds")
        self._throttle.slow_down(pause)

    def _text_of(self, completion: "Completion") -> str:
        if completion.refused:
            raise BadAnswer("it declined to answer, or a content filter stopped it", "Only the JSON is wanted.")
        if completion.cut:
            self._extra_tokens = THINKING_TOKENS
            raise BadAnswer("its answer was cut off at the token limit", "It was too long. Be brief.")
        return completion.text

    def _give_up(self, error: ModelError, *, for_good: bool) -> ModelError:
        """With `for_good`, later calls fail at once, instead of each waiting to learn the same."""
        if for_good:
            self._unusable = str(error)
        return ModelError(f"The model {self.config.label} failed: {error}.")


def _pause(tries: int) -> float:
    return FIRST_PAUSE * 2.0 ** (tries - 1) * random.uniform(1, 1.5)


def provider_class(config: ModelConfig) -> "Callable[[ModelConfig, float], Provider]":
    """Each SDK takes about a second to import, so only the one that is called is loaded."""
    if config.provider == "anthropic":
        from cortad.llm.anthropic_api import AnthropicProvider

        return AnthropicProvider
    from cortad.llm.openai_api import OpenAIProvider

    return OpenAIProvider

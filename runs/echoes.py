"""Keeps held-out words out of a read. An app that saves its chats beside its prompts may have them read back."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from cortad.schema.read import Read
from runs.models import Connector, Trial

RECENT_TRIALS = 4_000
"""Of a project, newest first: its last twenty runs or so, which between them replay nearly all of its situations."""
RECENT_READS = 10
"""Enough to reach the last read of each branch that is being worked on."""
SHORTEST_SENTENCE = 16
"""Shorter ones, such as "Thank you.", are anyone's words and give no trial away."""
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
BLANK = "[held out]"


def without_echoes(connector: Connector, read: Read) -> Read:
    """The read less the rules that repeat a held-out sentence, and with that sentence blanked everywhere else."""
    played = Trial.objects.filter(run__project=connector.project_id).order_by("-id")
    sides = list(played.values_list("held_out", "messages")[:RECENT_TRIALS])
    echoes = _found_in(read, _sentences(said for held_out, said in sides if held_out))
    if echoes:
        echoes -= _sentences(said for held_out, said in sides if not held_out)
        # A trial may quote the prompt. Reads that were kept hold no echo, so what they have is the app's own.
        for kept in connector.project.revisions.order_by("-id").values_list("read", flat=True)[:RECENT_READS]:
            echoes -= _found_in(kept, echoes)
    if not echoes:
        return read
    pattern = re.compile("|".join(map(re.escape, sorted(echoes, key=len, reverse=True))))
    rules = [rule for rule in read.rules if not pattern.search(rule.text)]
    return msgspec.convert(_blanked(msgspec.to_builtins(replace(read, rules=rules)), pattern), Read)


def _sentences(conversations: Iterable[list[str]]) -> set[str]:
    messages = {message for messages in conversations for message in messages}
    parts = (part.strip() for message in messages for part in SENTENCE_END.split(message))
    return {part for part in parts if len(part) >= SHORTEST_SENTENCE}


def _found_in(read: Read, sentences: set[str]) -> set[str]:
    content = msgspec.json.encode(read)
    return {sentence for sentence in sentences if msgspec.json.encode(sentence)[1:-1] in content}


def _blanked(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {name: _blanked(each, pattern) for name, each in value.items()}
    if isinstance(value, list):
        return [_blanked(each, pattern) for each in value]
    return pattern.sub(BLANK, value) if isinstance(value, str) else value

"""Reads made from a list of rules, and the situations that are written for them."""

import asyncio
from contextlib import nullcontext

from cortad.judge import compile_questions
from cortad.schema.app import AppState, EndpointState
from cortad.schema.base import key_of
from cortad.schema.read import Endpoint, Prompt, Read, Rule
from cortad.writer import write_situations

IDENTITY = "You are the assistant of a bicycle shop, and help customers with repairs."


def read_of(rules, *, tools=(), paths=("/chat",), identity=IDENTITY):
    endpoints = [Endpoint(method="POST", path=path, tools=[tool.name for tool in tools]) for path in paths]
    where = {"path": "prompts.py", "endpoints": [each.label for each in endpoints]}
    return Read(
        prompts=[Prompt(key="p", line=1, end_line=len(rules) + 1, text="\n".join([identity, *rules]), **where)],
        rules=[
            Rule(key=key_of(rule), line=line, end_line=line, text=rule, prompt="p", **where)
            for line, rule in enumerate(rules, 2)
        ],
        endpoints=endpoints,
        tools=list(tools),
    )


def write(read, *, known=(), model=None, facts=(), **limits):
    """The questions, and their situations at endpoints with these limits."""
    questions = compile_questions(read)
    states = [EndpointState(label=each.label, **limits) for each in read.endpoints]
    app = AppState(address="port 1", endpoints=states, facts=list(facts))

    async def written():
        async with model or nullcontext():
            return await write_situations(read, questions, app, known=known, model=model)

    return questions, asyncio.run(written())


def messages_of(situations, held_out=None):
    chosen = (each for each in situations if held_out in (None, each.held_out))
    return [message for each in chosen for script in each.scripts for message in script]

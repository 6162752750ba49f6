from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.access import project_required, signed_in_user
from accounts.models import Project
from field.conversations import conversation_delete, public_id, said_in, search
from field.judging import turn_of
from field.models import Conversation, Rule
from field.rates import DEFAULT_DAYS, SIGNALS, rule_totals, totals_by
from field.records import Exchange
from field.streams import stream_of
from field.threads import folded

PAGE_SIZE = 25
MAX_PAGE = 400
"""Each page skips all those before it. Further back, a search is the way."""
EXCERPT = 240


@project_required
def index(request: HttpRequest, project: Project) -> HttpResponse:
    """Pages are not counted, since that would search every conversation where the first few will do."""
    stream = stream_of(project)
    text, rule, journey, page = (request.GET.get(name, "")[:500] for name in ("q", "rule", "journey", "page"))
    number = min(max(int(page), 1), MAX_PAGE) if page.isdecimal() else 1
    start = (number - 1) * PAGE_SIZE
    found = list(search(stream, text=text, rule=rule, journey=journey)[start : start + PAGE_SIZE + 1])
    rules = stream.rules.in_bulk()
    broken = [each.rule.name for each in rule_totals(stream, DEFAULT_DAYS) if each.totals["broke"]]
    context = {
        "project": project,
        "query": {"text": text, "rule": rule, "journey": journey},
        "rule_names": list(dict.fromkeys(filter(None, [*broken, rule]))),
        "journeys": list(dict.fromkeys(filter(None, [*totals_by(stream, "journey", DEFAULT_DAYS), journey]))),
        "rows": [_row(conversation, rules, text, rule) for conversation in found[:PAGE_SIZE]],
        "previous": number - 1,
        "next": number + 1 if len(found) > PAGE_SIZE and number < MAX_PAGE else 0,
    }
    return render(request, "field/conversations.html", context)


@project_required
def detail(request: HttpRequest, project: Project, id: int) -> HttpResponse:
    conversation = get_object_or_404(Conversation, stream__project=project, pk=id)
    rules, outcome = conversation.stream.rules.in_bulk(), conversation.outcome
    exchanges = [each for each in conversation.thread.exchanges if not (each.blank and each.background)]
    context = {
        "project": project,
        "conversation": conversation,
        "id": public_id(conversation),
        "exchanges": [_exchange(each, conversation, rules) for each in exchanges],
        "signals": [(words, outcome.signals.get(name)) for name, words in SIGNALS.items()] if outcome else [],
        "retention": settings.FIELD_RETENTION_DAYS,
    }
    return render(request, "field/conversation.html", context)


@require_POST
@project_required
def delete(request: HttpRequest, project: Project, id: int) -> HttpResponse:
    conversation = get_object_or_404(Conversation, stream__project=project, pk=id)
    conversation_delete(conversation=conversation, actor=signed_in_user(request))
    messages.success(request, f"Deleted {public_id(conversation)}, and took it out of the figures.")
    return redirect("field-conversations", project.pk)


def _row(conversation: Conversation, rules: dict[int, Rule], text: str, rule: str) -> dict[str, Any]:
    """Shows the exchange that the search or the rule is about, or else the first in which a rule broke."""
    said = [
        (exchange, [each.quote for id, each in read.broke.items() if rule in ("", rules[id].name)] if read else [])
        for exchange, read in said_in(conversation)
    ]
    wanted = folded(text.strip())
    said.sort(key=lambda pair: (wanted not in folded(f"{pair[0].user}\n{pair[0].reply}"), not pair[1]))
    exchange, quotes = said[0] if said else (conversation.thread.exchanges[-1], [])
    return {
        "conversation": conversation,
        "id": public_id(conversation),
        "expired": exchange.blank,
        "user": _excerpt(exchange.user, text),
        "reply": _excerpt(exchange.reply or "", next(filter(None, quotes), text)),
        "quotes": quotes,
        "broken": sorted({rules[id].label for id in conversation.broken_rules}),
    }


def _excerpt(text: str, around: str) -> str:
    start = max(0, text.lower().find(around.lower()) - EXCERPT // 4)
    end = start + EXCERPT + len(around)
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def _exchange(exchange: Exchange, conversation: Conversation, rules: dict[int, Rule]) -> dict[str, Any]:
    read = conversation.outcome.replies.get(exchange.id) if conversation.outcome else None
    broke = [(rules[id], reading) for id, reading in read.broke.items()] if read else []
    return {
        "exchange": exchange,
        "turn": turn_of(exchange, conversation.thread),
        "read": read,
        "broke": broke,
        "quotes": [reading.quote for _, reading in broke],
    }

"""Sends an alert by email and by webhook. Neither holds any of a conversation's text."""

import asyncio
import base64
import hmac
import json
import time
from contextlib import aclosing
from typing import Any

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.mail import send_mail
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from yarl import URL

from accounts.encryption import decrypt
from accounts.models import Role
from cortad.llm import ModelError
from cortad.llm.transport import Transport
from cortad.wording import one_line, quoted
from field.alerts import SECRET_PREFIX, route_of
from field.models import Alert, AlertRoute

MAX_ATTEMPTS = 12
"""One at each check for alerts, so over two hours."""
TIMEOUT_SECONDS = 10
"""An owner who tries a webhook waits this long at most."""


def undelivered() -> QuerySet[Alert]:
    return Alert.objects.filter(Q(to_mail=True) | Q(to_post=True), attempts__lt=MAX_ATTEMPTS)


def alert_deliver(alert: Alert) -> None:
    """Try whichever of its ways has not yet worked. Of two workers, only the one whose count goes in tries."""
    row = Alert.objects.filter(pk=alert.pk)
    if not row.filter(attempts=alert.attempts).update(attempts=F("attempts") + 1):
        return
    mail_error = _mail(alert) if alert.to_mail else ""
    row.update(to_mail=bool(mail_error))
    post_error = webhook_send(route_of(alert.stream), f"alert_{alert.pk}", _event(alert)) if alert.to_post else ""
    row.update(to_post=bool(post_error), error=f"{mail_error} {post_error}".strip())


def webhook_send(route: AlertRoute, id: str, event: dict[str, Any]) -> str:
    """Signed as Standard Webhooks are. Gives what went wrong, if anything did."""
    if not route.webhook:
        return ""
    try:
        url, key = decrypt(route.webhook), base64.b64decode(decrypt(route.secret).removeprefix(SECRET_PREFIX))
    except InvalidToken:
        return "The site's secret key has changed, so the webhook has to be set again."
    body, sent_at = json.dumps(event).encode(), str(int(time.time()))
    signature = base64.b64encode(hmac.digest(key, f"{id}.{sent_at}.".encode() + body, "sha256")).decode()
    headers = {"webhook-id": id, "webhook-timestamp": sent_at, "webhook-signature": f"v1,{signature}"}
    try:
        status = asyncio.run(_post(url, headers, body))
    except (ModelError, ValueError) as error:
        return f"The webhook was not delivered: {error}."
    return "" if 200 <= status < 300 else f"The webhook answered {status}."


async def _post(url: str, headers: dict[str, str], body: bytes) -> int:
    transport = Transport(URL(url), headers, guarded=not settings.PRIVATE_WEBHOOKS, timeout=TIMEOUT_SECONDS)
    async with aclosing(transport):
        return (await transport.post(body)).status


def summary_of(alert: Alert) -> str:
    now, before = alert.broke / alert.decided, alert.broke_before / alert.decided_before
    return (
        f"{alert.rule.label} broke in {now:.0%} of {alert.decided:,} conversations since {alert.since:%Y-%m-%d},"
        f" up from {before:.0%} of {alert.decided_before:,} before."
    )


def _address(alert: Alert) -> str:
    page = reverse("field-conversations", args=[alert.stream.project_id], query={"rule": alert.rule.name})
    return f"{settings.SITE_URL}{page}"


def _event(alert: Alert) -> dict[str, Any]:
    rule, project = alert.rule, alert.stream.project
    return {
        "type": "rule.worsened",
        "text": summary_of(alert),
        "project": {"id": str(project.pk), "name": project.name},
        "rule": {"name": rule.label, "text": rule.text, "path": rule.path, "line": rule.line},
        "since": alert.since.isoformat(),
        "now": {"broke": alert.broke, "conversations": alert.decided},
        "before": {"broke": alert.broke_before, "conversations": alert.decided_before},
        "url": _address(alert),
    }


def _mail(alert: Alert) -> str:
    project, rule = alert.stream.project, alert.rule
    owners = project.team.memberships.filter(role=Role.OWNER, user__is_active=True)
    subject = one_line(f"{settings.ACCOUNT_EMAIL_SUBJECT_PREFIX}{project.name}: {rule.label} is breaking more often")
    body = f"{summary_of(alert)}\n\n{rule.place}  {quoted(rule.text)}\n\nThe conversations: {_address(alert)}\n"
    try:
        send_mail(subject, body, None, list(owners.values_list("user__email", flat=True)))
    except OSError as error:
        return f"The mail server did not take it ({type(error).__name__})."
    return ""

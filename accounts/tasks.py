from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone
from django_q.models import Failure

from accounts.models import ConnectCode, RateWindow, TokenHold, UsageTotal

FAILURES_KEPT = timedelta(days=7)


def clear_expired() -> None:
    for model in (ConnectCode, RateWindow, TokenHold, UsageTotal):
        model.objects.filter(expires__lt=timezone.now()).delete()
    Failure.objects.filter(stopped__lt=timezone.now() - FAILURES_KEPT).delete()
    call_command("clearsessions")

import gc
import socket
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Literal

import uvicorn
from django.conf import settings
from django.db import connection
from django.utils.module_loading import autodiscover_modules
from django_q.models import Schedule

from cortad.errors import CortadError
from cortad.llm import ModelConfig
from cortad_site import environment as env
from cortad_site.logs import log_uncaught_errors
from cortad_site.migrate import alone, migrate_if_needed
from cortad_site.serve.safety import refuse_unsafe_settings
from cortad_site.serve.supervisor import Child, Supervisor
from cortad_site.serve.worker import run_worker
from runs.warming import warm_up

Part = Literal["web", "workers"]


def serve(*, host: str, port: int, only: Part | None, idle_exit: float | None, announce: Callable[[str], None]) -> None:
    """Migrate, then run the web server and the workers, or `only` one of the two, until told to stop."""
    refuse_unsafe_settings(None if only == "workers" else host, apart=only is not None)
    # A mistake in the model's settings should stop the site now, and not a run later.
    ModelConfig.from_env()
    with ExitStack() as held:
        children, listener = [], None
        if only != "workers":
            listener = held.enter_context(_listen(host, port))
            address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            if not env.text("CORTAD_SITE_URL"):
                settings.SITE_URL = address
            children.append(Child("web", partial(_run_web, listener)))
        migrate_if_needed()
        if only != "web":
            _store_schedules()
            children += _workers(listener)
        _prepare_to_fork()
        if only == "workers":
            announce("Cortad's workers are running.")
        else:
            behind = "" if address == settings.SITE_URL else f" and listens on {address}"
            announce(f"Cortad is at {settings.SITE_URL}{behind}")
        log_uncaught_errors()
        Supervisor(children).run(until=partial(_is_idle, idle_exit, started=time.time()))


def _workers(listener: socket.socket | None) -> list[Child]:
    spares = [False] * settings.WORKERS + [True] * (not settings.LOCAL_SITE)
    load = cache(warm_up)
    return [Child("worker", partial(_run_worker, listener, spare=spare), load) for spare in spares]


def _listen(host: str, port: int) -> socket.socket:
    """The supervisor owns the socket, so requests wait instead of failing while the web process starts again."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CortadError(f"Cortad cannot listen on {host}, port {port}: {error}. Try another --port.") from error


def _store_schedules() -> None:
    with alone():
        Schedule.objects.exclude(name__in=settings.SCHEDULES).delete()
        for task, minutes in settings.SCHEDULES.items():
            every = {"func": task, "schedule_type": Schedule.MINUTES, "minutes": minutes}
            Schedule.objects.update_or_create(name=task, defaults=every)


def _prepare_to_fork() -> None:
    """Load once what every child needs, and hold nothing that they must not share."""
    import_module(settings.ROOT_URLCONF)
    autodiscover_modules("tasks")
    connection.close()
    gc.freeze()


def _run_web(listener: socket.socket) -> None:
    # Only this process may pool: forked workers would share the pool's sockets.
    if connection.vendor == "postgresql":
        pool = {"min_size": 1, "max_size": settings.DATABASE_POOL_SIZE, "timeout": 20}
        connection.settings_dict["OPTIONS"]["pool"] = pool
    # Django warns that it reads each static file whole. They are small.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
    config = uvicorn.Config(
        "cortad_site.asgi:application",
        log_config=None,
        access_log=False,
        server_header=False,
        http="cortad_site.request_limits:LimitedProtocol",
        ws="none",
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        # Longer than clients and proxies keep an idle connection, so that it is never closed under a request.
        timeout_keep_alive=75,
        # Long polls would otherwise hold up a stop. Their callers ask again.
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run(sockets=[listener])


def _run_worker(listener: socket.socket | None, *, spare: bool) -> None:
    if listener:
        listener.close()
    run_worker(spare=spare)


def _is_idle(seconds: float | None, *, started: float) -> bool:
    if seconds is None:
        return False
    marker: Path = settings.ACTIVITY_FILE
    last_active = max(started, marker.stat().st_mtime) if marker.exists() else started
    return time.time() - last_active > seconds

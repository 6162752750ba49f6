"""Connects a folder's app for the one run or verify that needs it, when nothing else holds it."""

import os
import subprocess
import sys
import time
from typing import Any

from cortad.client.asking import Agree
from cortad.client.site import NOT_CONNECTED, Answer, Site, SiteError
from cortad.client.workspace import HELD, SERVING, Workspace
from cortad.errors import CortadError
from cortad.home import home, write_private

CONNECT_SECONDS = 60
ELSEWHERE = "If `cortad connect` waits for your yes, answer it. If it uses another site, set CORTAD_SERVER to that."


def call_with_app(site: Site, name: str, arguments: dict[str, Any], *, agree: Agree) -> Answer:
    """Call a tool that needs the app. A connector that is started for it leaves when the work is done."""
    if _is_elsewhere(site):
        return site.tool(name, **arguments | {"workspace": ""})
    deadline = time.monotonic() + CONNECT_SECONDS
    started: subprocess.Popen[bytes] | None = None
    while True:
        serving = (started and started.poll() is None) or _has_connector(site.workspace)
        try:
            answer = site.tool(name, **arguments)
        except SiteError as error:
            if error.status != NOT_CONNECTED:
                raise
            if time.monotonic() > deadline:
                raise CortadError(f"This folder's connector has not reached {site.url}. {ELSEWHERE}") from None
            answer = None
        if started and started.poll():
            raise CortadError(site.workspace.file("log").read_text(errors="replace").strip())
        # The site takes a minute to notice a connector that was killed. A new one takes over its work.
        if not serving:
            started = _start_connector(site, agree, arguments.get("trials"))
            deadline = time.monotonic() + CONNECT_SECONDS
        if answer:
            return answer
        time.sleep(0.1)


def _has_connector(workspace: Workspace) -> bool:
    """Whether one is up in the folder, or on its way up."""
    return workspace.is_locked(HELD) or workspace.is_locked(SERVING)


def _is_elsewhere(site: Site) -> bool:
    """Whether the caller has a shared site's token but stands in no app's folder, and so means their connected app."""
    if site.local or site.workspace.recall().agreed or _has_connector(site.workspace):
        return False
    from cortad.connector.source import read_source

    return not read_source(site.workspace.folder).endpoints


def _start_connector(site: Site, agree: Agree, trials: int | None) -> subprocess.Popen[bytes]:
    from cortad.config import Options
    from cortad.connector.consent import obtain_consent_by

    workspace = site.workspace
    obtain_consent_by(agree, site, Options(**workspace.recall().options), trials)
    write_private(workspace.file("log"), b"")
    with workspace.file("log").open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "cortad.connector"],
            cwd=workspace.folder,
            env=os.environ | {"CORTAD_HOME": str(home())},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

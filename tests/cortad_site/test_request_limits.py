"""Requests past every limit, sent to a real site whose memory and CPU time are capped."""

import json
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.installation import parts_of
from tests.support.site import Served

pytestmark = pytest.mark.slow

MIB = 2**20
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps a process that is already running.")
def test_outsize_requests_are_refused_and_the_same_process_serves_on(tmp_path):
    def ask(path, body=None, **headers):
        with closing(HTTPConnection(urlsplit(site.url).netloc, timeout=60)) as connection:
            connection.request("POST" if body else "GET", path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read(), answer.headers

    with Served(tmp_path, CORTAD_WORKERS="1") as site:
        token = {"Authorization": f"Bearer {site.bootstrap()['token']}", "Content-Type": "application/json"}
        form = FORM | {"Cookie": ask("/accounts/login/")[2]["Set-Cookie"].partition(";")[0]}
        web = parts_of(site.process.pid)[0]
        web.rlimit(psutil.RLIMIT_AS, (web.memory_info().vms + 512 * MIB,) * 2)
        web.rlimit(psutil.RLIMIT_CPU, (30, 30))
        slow_to_parse, deep = 'a/b; x="' + ";" * 60_000, b'{"x": ' + b"[" * 60_000

        for status, (got, *_) in [
            (413, ask("/accounts/login/", (b"a" * MIB for _ in range(100)), **form)),
            (413, ask("/accounts/login/", b"login=" + b"%41" * 10 * MIB, **form)),
            (400, ask("/accounts/login/", b"a=1&" * 100_000, **form)),
            (431, ask("/pricing", **{"Content-Type": slow_to_parse})),
            (431, ask("/api/v1/tools", Accept=slow_to_parse, **token)),
            (431, ask("/pricing", Cookie="a=b; " * 100_000)),
            (200, ask("/pricing", Cookie="a=b; " * 10_000)),
            (400, ask("/api/v1/connect", deep)),
            (400, ask("/api/v1/connect", b" " * 30 * MIB)),
            (400, ask("/api/v1/connector", deep, **token)),
            (400, ask("/api/v1/connector", b'{"workspace": "' + b"\\u0000" * 5 * MIB + b'"}', **token)),
            (400, ask("/mcp", deep, Accept="application/json, text/event-stream", **token)),
            (413, ask("/mcp", b" " * MIB, Accept="application/json, text/event-stream", **token)),
        ]:
            assert got == status
        assert "33 MiB" in json.loads(ask("/api/v1/connector", b" " * 40 * MIB, **token)[1])["text"]
        with pytest.raises(ConnectionError):
            ask("/pricing", Cookie="a" * 50 * MIB)

        assert (ask("/healthz")[0], parts_of(site.process.pid)[0]) == (200, web)

"""Runs Schemathesis over the OpenAPI description, against a real site on loopback that has had a run.

    uv run --with schemathesis python -m tests.fuzz.api [EXAMPLES]

It fails on a 500, and on an answer whose status, content type or shape the description does not give.
"""

import os
import subprocess
import sys
import tempfile

import django

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
INGEST = "^/(v1/|api/v1/field/)"


def main(examples="100"):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.support.remote import RemoteBench
    from tests.support.site import Served

    with tempfile.TemporaryDirectory() as folder, Served(folder, CORTAD_WORKERS="1") as site:
        made = site.bootstrap()
        RemoteBench(lambda path, body: site.post(f"/api/v1/{path}", body, made["token"])[1]).finish("run", trials=10)
        command = ["schemathesis", "run", f"{site.url}/api/v1/openapi.json", "--checks", CHECKS, "-n", examples]

        def fails(secret, *operations):
            header = f"Authorization: Bearer {secret}"
            return subprocess.run([*command, "--seed", "1", "-H", header, *operations], cwd=folder).returncode

        # A run is left for the last, since `run_status` would wait for it.
        return max(
            fails(made["ingest_key"], "--include-path-regex", INGEST),
            fails(made["token"], "--exclude-path-regex", f"{INGEST}|/(run|verify)$"),
            fails(made["token"], "--include-path-regex", "/(run|verify)$"),
        )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

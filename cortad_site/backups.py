"""A backup is one gzipped tar: a manifest, the database, and the secret key if the home folder holds it."""

import gzip
import os
import sqlite3
import subprocess
import tarfile
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import msgspec
from django.conf import settings
from django.db import connection
from django.utils.crypto import salted_hmac
from psycopg.conninfo import make_conninfo

import cortad
from cortad.errors import CortadError
from cortad.home import write_private
from cortad_site import environment as env
from cortad_site.migrate import alone

MANIFEST, DATABASE = "manifest.json", "database"
NOT_A_BACKUP = "That is not a whole backup from `cortad manage backup`. Nothing was restored."


class Manifest(msgspec.Struct):
    version: str
    engine: str
    key_digest: str


def backup_write(into: IO[bytes]) -> None:
    """The database as it stood at one instant. The site may be running."""
    with alone():
        if not connection.introspection.table_names():
            raise CortadError("This database is empty. Check CORTAD_HOME and CORTAD_DATABASE_URL.")
    with TemporaryDirectory(dir=settings.HOME) as scratch:
        folder = Path(scratch)
        if connection.vendor == "postgresql":
            _postgres("pg_dump", "--format=custom", "--compress=0", f"--file={folder / DATABASE}")
        else:
            with closing(sqlite3.connect(folder / DATABASE)) as copy:
                connection.connection.backup(copy)
        manifest = Manifest(cortad.__version__, connection.vendor, _digest(settings.SECRET_KEY))
        (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest))
        if not env.text("CORTAD_SECRET_KEY"):
            (folder / env.KEY_FILE).write_text(settings.SECRET_KEY)
        # tarfile's own level, 9, takes several times as long for a few percent.
        with gzip.open(into, "wb", compresslevel=6) as plain, tarfile.open(fileobj=plain, mode="w|") as archive:
            for path in folder.iterdir():
                archive.add(path, path.name)


def backup_restore(source: IO[bytes]) -> None:
    """Only into an empty database, so that a restore can never lose anything."""
    with alone(), TemporaryDirectory(dir=settings.HOME) as scratch:
        if connection.introspection.table_names():
            raise CortadError("This database is not empty. Restore into a new CORTAD_HOME or CORTAD_DATABASE_URL.")
        folder = Path(scratch)
        manifest = unpack(source, folder)
        if manifest.engine != connection.vendor:
            raise CortadError(f"That backup is of {manifest.engine}, and this site is on {connection.vendor}.")
        key = _key_to_keep(manifest, folder / env.KEY_FILE)
        if connection.vendor == "postgresql":
            _postgres("pg_restore", "--no-owner", "--no-privileges", "--single-transaction", str(folder / DATABASE))
        else:
            with closing(sqlite3.connect(folder / DATABASE)) as copy:
                copy.backup(connection.connection)
        if key and key != settings.SECRET_KEY:
            # The home's own key may be that of another database.
            (settings.HOME / env.KEY_FILE).rename(settings.HOME / f"secret-{_digest(settings.SECRET_KEY)[:8]}.key")
            write_private(settings.HOME / env.KEY_FILE, key.encode())


def unpack(source: IO[bytes], folder: Path) -> Manifest:
    try:
        # Read through gzip and to its end, since tarfile's own streaming does not check the checksum.
        with gzip.open(source) as plain, tarfile.open(fileobj=plain, mode="r|") as archive:
            for member in archive:
                if member.name in (MANIFEST, DATABASE, env.KEY_FILE) and member.isfile():
                    archive.extract(member, folder, filter="data")
            while plain.read(2**20):
                pass
        (folder / DATABASE).stat()
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, FileNotFoundError, msgspec.DecodeError):
        raise CortadError(NOT_A_BACKUP) from None


def _key_to_keep(manifest: Manifest, stored: Path) -> str | None:
    """Model keys, webhooks and second factors are encrypted under the site's key, and would be lost without it."""
    if stored.exists() and not env.text("CORTAD_SECRET_KEY"):
        return stored.read_text()
    if manifest.key_digest in map(_digest, [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]):
        return None
    where = f" It is in the backup's {env.KEY_FILE}." if stored.exists() else ""
    raise CortadError(f"Set CORTAD_SECRET_KEY to the key of the site that made this backup.{where}")


def _digest(key: str) -> str:
    return salted_hmac("cortad.backup", "", secret=key, algorithm="sha256").hexdigest()


def _postgres(program: str, *arguments: str) -> None:
    database = connection.settings_dict
    address = {"dbname": "NAME", "user": "USER", "host": "HOST", "port": "PORT"}
    target = make_conninfo("", **{name: database[key] or None for name, key in address.items()}, **database["OPTIONS"])
    # In the environment, since anyone on the machine can read a command line.
    password = {"PGPASSWORD": database["PASSWORD"]} if database["PASSWORD"] else {}
    try:
        subprocess.run(
            [program, f"--dbname={target}", "--no-password", *arguments], env=os.environ | password, check=True
        )
    except FileNotFoundError:
        raise CortadError(f"{program} is not installed. It comes with PostgreSQL's client tools.") from None
    except subprocess.CalledProcessError:
        raise CortadError(f"{program} failed. Its error is above.") from None

"""A site in this process, on a database of its own."""

import os
from contextlib import contextmanager

import django


@contextmanager
def site_owner(name):
    """The owner of an unmetered team with one project, as a `tests.conftest.Person`."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import settings
    from django.db import connection

    settings.ALLOWED_HOSTS += ["testserver"]
    database = connection.settings_dict["NAME"]
    connection.settings_dict["TEST"]["NAME"] = f"{database}_{name}"
    connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    try:
        yield new_owner("owner")
    finally:
        connection.creation.destroy_test_db(database, verbosity=0)


def new_owner(name):
    from accounts.models import User
    from accounts.plans import UNMETERED
    from accounts.services import project_create, team_create, token_create
    from tests.conftest import Person

    user = User.objects.create_user(f"{name}@example.com")
    project = project_create(team=team_create(owner=user, name="Acme", plan=UNMETERED), name="shop")
    return Person(user, project.team, project, *token_create(project=project, user=user, name="Benchmark"))

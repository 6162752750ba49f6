"""Every form and every query parameter, with values that no browser would send."""

import re
from copy import deepcopy
from http.cookies import SimpleCookie

import pytest
from django.db import connection, transaction
from django.test import Client

from tests.cortad_site.routes import address, routes, values_of

pytestmark = pytest.mark.slow

LONG = "long" * 2_000
ODD = (LONG, f"{LONG}@example.com", "a\0b", "9" * 30, "-1")
# Apart, since a page that answers 404 to one does not go on to read the others.
QUERIES = (
    "branch",
    "run before after id",
    "page q show journey question days release rule signal framework read next email",
)
USUAL = {"email": "guest@example.com", "role": "member", "provider": "openai", "mark": "right", "turn": 1, "url": ""}


def forms_on(url, page):
    """Each form's address, and the names of its fields."""
    for form in re.findall(r'(?is)<form[^>]*method="post".*?</form>', page):
        action = re.search(r'^<form[^>]*action="([^"]+)', form)
        yield action[1] if action else url, frozenset(re.findall(r'name="(\w+)"', form)) - {"csrfmiddlewaretoken"}


def test_no_odd_value_breaks_a_page_or_is_stored_past_a_limit(acme, owner):
    faults, forms, values = [], set(), values_of(acme)
    client, signed_in = Client(raise_request_exception=False), owner.browser.cookies

    def attempt(user, method, url, data):
        def note(execute, sql, parameters, *rest):
            if sql.startswith(("INSERT", "UPDATE")) and LONG in str(parameters):
                faults.append(f"{method} {url} stored a long value: {sql[:40]}")
            return execute(sql, parameters, *rest)

        with transaction.atomic(), connection.execute_wrapper(note):
            client.cookies = deepcopy(signed_in) if user else SimpleCookie()
            response = getattr(client, method)(url, data)
            transaction.set_rollback(True)
        if response.status_code == 500:
            faults.append(f"{method} {url} broke on {str(data)[:200]!r}: {response.exc_info[0]}")
        return response

    for url in (address(route, values) for route in routes() if not route.startswith(("api/", "v1/", "admin/"))):
        for user in (owner.user, None) if url.startswith("/accounts/") else (owner.user,):
            if (page := attempt(user, "get", url, {})).status_code == 200:
                forms |= {(user, *form) for form in forms_on(url, page.getvalue().decode(errors="replace"))}
                for odd in ODD:
                    for names in QUERIES:
                        attempt(user, "get", url, dict.fromkeys(names.split(), odd))
    for user, url, names in forms:
        usual = {name: USUAL.get(name, "a-long-enough-phrase") for name in names}
        for name in names:
            for odd in ODD:
                attempt(user, "post", url, usual | {name: odd})

    assert len(forms) > 30
    assert not faults, "\n".join(faults)

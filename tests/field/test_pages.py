import io
import json
import re
import zipfile

import pytest
from django.urls import reverse

from accounts.models import IngestKey
from field.models import Conversation, RuleDay
from field.pages import conversations
from tests.field.production import EMOJI, GOOD, talk
from tests.support.runs import work


def address(person, name, *arguments):
    return reverse(name, args=[person.project.pk, *arguments])


def test_an_owner_makes_a_key_that_is_shown_once_and_revokes_it(owner):
    browser, connect = owner.browser, address(owner, "field-connect")
    assert "Create a key" in browser.get("/lab/field").text
    answer = browser.post(connect, {"name": "Production"})
    secret = re.search(r"cortad_ingest_\w{48}", answer.text)[0]
    assert "no-store" in answer["Cache-Control"] and secret not in browser.get(connect).text
    browser.post(address(owner, "field-key-revoke", IngestKey.use(secret).pk))
    assert IngestKey.use(secret) is None


def test_a_member_reads_but_manages_neither_keys_nor_alerts(production, teammate):
    assert "Only an owner" in teammate.browser.get(address(teammate, "field-connect")).text
    actions = ("field-connect", "field-alerts", "field-alerts-email", "field-webhook-remove", "field-webhook-try")
    addresses = [
        *(address(teammate, name) for name in actions),
        address(teammate, "field-key-revoke", production.key.pk),
    ]
    assert {teammate.browser.post(each, {"name": "Mine"}).status_code for each in addresses} == {403}


def test_an_outsider_reaches_no_conversation_by_any_address(production, owner, outsider):
    production.post(talk("c", "Hi", GOOD))
    id, browser = production.conversations.get().pk, outsider.browser
    for person in (owner, outsider):
        assert browser.get(address(person, "field-conversation", id)).status_code == 404
        assert browser.post(address(person, "field-conversation-delete", id)).status_code == 404
    assert GOOD not in browser.get(address(outsider, "field-conversations"), {"q": f"c-{id}"}).text


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"q": "退款"}, ["zh"]),
        ({"q": "ВОЗВРАТ"}, ["ru"]),
        ({"q": "ＳＴＲＡＳＳＥ"}, ["de"]),
        ({"q": "100%"}, ["de"]),
        ({"q": "_\0"}, []),
        ({"q": "ru"}, ["ru"]),
        ({"rule": "no-emoji"}, ["zh"]),
        ({"journey": "other"}, ["de"]),
    ],
)
def test_conversations_are_searched_in_any_script(production, owner, query, found):
    production.post(talk("zh", "我要退款", EMOJI), talk("ru", "Нужен возврат", GOOD), talk("de", "Straße, 100%", GOOD))
    work()
    rows = owner.browser.get(address(owner, "field-conversations"), query).context["rows"]
    assert [row["conversation"].label for row in rows] == found


def test_the_list_goes_on_over_pages(production, owner, monkeypatch):
    monkeypatch.setattr(conversations, "PAGE_SIZE", 2)
    production.post(*(talk(id, "Hi", GOOD) for id in range(3)))
    pages = [owner.browser.get(address(owner, "field-conversations"), {"page": page}).context for page in ("x", 2)]
    assert [([row["conversation"].label for row in page["rows"]], page["next"]) for page in pages] == [
        (["2", "1"], 2),
        (["0"], 0),
    ]


def test_a_conversation_shows_its_offending_words_and_can_be_deleted(production, owner):
    production.post(talk("c", "Will it last?", "It will. That is guaranteed."))
    work()
    id = production.conversations.get().pk
    page = owner.browser.get(address(owner, "field-conversation", id)).text
    assert re.search(r"<mark>[^<]*guaranteed[^<]*</mark>", page) and "prompts.py:4" in page
    owner.browser.post(address(owner, "field-conversation-delete", id))
    assert (production.figures()["conversations"], production.broken()) == (0, {})


def test_production_is_in_the_teams_export_and_goes_with_its_project(production, owner):
    production.post(talk("c", "Hi", EMOJI))
    work()
    archive = zipfile.ZipFile(io.BytesIO(owner.browser.post(reverse("team-export", args=[owner.team.pk])).getvalue()))
    exported = json.loads(archive.read(f"projects/{owner.project.pk}/field.json"))
    assert exported["conversations"][0]["thread"]["exchanges"][0]["reply"] == EMOJI
    owner.project.delete()
    assert not Conversation.objects.all() and not RuleDay.objects.all()


def test_the_fields_own_id_finds_that_conversation_alone(production, owner):
    production.post(talk("a", "Hi", GOOD))
    id = f"c-{production.conversations.get().pk}"
    production.post(talk("b", f"About part {id}", GOOD))
    rows = owner.browser.get(address(owner, "field-conversations"), {"q": id}).context["rows"]
    assert [row["id"] for row in rows] == [id]

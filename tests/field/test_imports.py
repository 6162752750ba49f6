import json
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django_q.models import OrmQ

from cortad.errors import CortadError
from field import imports, tasks
from field.intake import files
from field.intake.dates import iso_dates
from field.intake.files import read_file
from tests.field.production import EMOJI, talk
from tests.support.runs import work

SAID = [[("Café, “now”?", "Yes.\nAt ten."), ("Thanks", "Bye")], [("Hi", "Hello")]]
BY_MESSAGE = (
    'id,role,content\na,user,"Café, “now”?"\na,assistant,"Yes.\nAt ten."\nb,user,Hi\na,user,Thanks\n'
    "a,assistant,Bye\nb,assistant,Hello\n"
)
BY_EXCHANGE = 'Session ID;Question;Answer\na;Café, “now”?;"Yes.\nAt ten."\na;Thanks;Bye\nb;Hi;Hello\n'
TALKS = [talk(id, *(text for pair in said for text in pair)) for id, said in zip("ab", SAID, strict=True)]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in TALKS)
FILES = {
    "by-message": BY_MESSAGE.encode(),
    "by-exchange": BY_EXCHANGE.encode(),
    "by-conversation": "\n".join(
        ["id\tmessages", *(f"{each['id']}\t{json.dumps(each['messages'])}" for each in TALKS)]
    ).encode(),
    "excel-utf-8": BY_MESSAGE.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel-windows": BY_EXCHANGE.encode("cp1252"),
    "excel-unicode-text": BY_EXCHANGE.replace(";", "\t").encode("utf-16"),
    "title-and-empty-rows": ("sep=;\nChat export;;\n;;\n" + BY_EXCHANGE + ";;\n\n").encode(),
    "id-on-first-row-only": (
        'id,role,content\na,User,"Café, “now”?"\n,Bot,"Yes.\nAt ten."\n,User,Thanks\n,Bot,Bye\nb,User,Hi\n,Bot,Hello'
    ).encode(),
    "joined-files": BY_EXCHANGE.replace("b;Hi", "\ufeffSession ID;Question;Answer\nb;Hi").encode(),
    "jsonl": LINES.encode(),
    "jsonl-pasted": f"```json\n// Exported on Monday\n{LINES}```".encode(),
    "jsonl-windows": ("\n" + LINES.replace("\n", "\r\n") + "\r\n").encode("utf-8-sig"),
    "jsonl-without-ids": "\n".join(json.dumps({"messages": each["messages"]}) for each in TALKS).encode(),
    "one-document": json.dumps({"conversations": TALKS}, indent=2).encode(),
}


def said_in(content):
    arrivals, refused = read_file(content)
    return [[(each.user, each.reply) for each in arrival.thread.exchanges] for _, arrival in arrivals], refused


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_conversations(name):
    assert said_in(FILES[name]) == (SAID, [])


@pytest.mark.parametrize(
    "column",
    [
        ("2026-03-04T14:05:00Z", ""),
        ("2026-03-04 15:05:00+01:00", ""),
        ("04/03/2026 14:05", "25/03/2026"),
        ("3/4/26 2:05 PM", "3/25/26"),
        ("04.03.2026 14:05:00", ""),
        ("4 Mar 2026 14:05", ""),
        ('"March 4, 2026 2:05:00 PM"', ""),
        ("04-Mar-26 14:05", ""),
        ("2026/3/4 14:05", ""),
        ("2026/3/4 14:5:0", ""),
        ("3/4/2026 9:05 AM -05:00", "3/25/2026"),
        ("2026-03-04 14:05:00 UTC", ""),
        ("46085.586805555556", ""),
        ("1772633100000", ""),
    ],
)
def test_dates_are_read_as_spreadsheets_write_them(column):
    (_, arrival), _ = read_file("\n".join(["user,assistant,date", *(f"Hi,Hello,{at}" for at in column)]).encode())[0]
    assert arrival.thread.exchanges[0].at == pytest.approx(datetime(2026, 3, 4, 14, 5, tzinfo=UTC).timestamp(), abs=1)


def test_a_year_of_two_digits_is_in_the_nearer_century():
    assert [value[:4] for value in iso_dates(["5-Mar-99", "5-Mar-26"]).values()] == ["1999", "2026"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("id,user,assistant,date\na,Hi,Hello,\nb,Hi,Hello,03/04/2026", "day or the month first"),
        ("id,user,assistant,date\na,Hi,Hello,\nb,Hi,Hello,31 Feb 2026", "is not one such as"),
        ("id,user,assistant,date\na,Hi,Hello,\nb,Hi,Hello,4 Mar 2026 14:05 PM", "is not one such as"),
        ("id,user,assistant,date\na,Hi,Hello,\nb,Hi,Hello,4 Mar 2026 14:05 EST", "is not one such as"),
        ("id,user,assistant\na,Hi,Hello\nb,Hi,Yes, we can", "more cells than the header"),
        ("id,user,assistant\na,Hi,Hello\n1.23457E+17,Hi,Hello", "format that column as text"),
        ("id,role,content\na,user,Hi\na,narrator,Hello", '"narrator"'),
        ('{"id": "a", "user": "Hi", "assistant": "Hello"}\n\n{"id": "b", "mess', "not valid JSON"),
    ],
)
def test_a_bad_row_is_refused_by_its_line_and_the_rest_is_taken(content, reason):
    said, ((line, why),) = said_in(content.encode())
    assert (len(said), line) == (1, 3) and reason in why


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "empty"),
        (b"name,price\nchain,20", "id,role,content"),
        (b"PK\x03\x04sheet", "Save it as CSV"),
        (b"a" * 101, "MAX_IMPORT_BYTES"),
    ],
)
def test_a_file_that_holds_no_conversations_says_why(content, cause, monkeypatch):
    monkeypatch.setattr(files, "MAX_IMPORT_BYTES", 100)
    with pytest.raises(CortadError, match=cause):
        read_file(content)


def test_the_page_shows_progress_and_refusals_and_a_second_import_counts_nothing_twice(production, owner, monkeypatch):
    monkeypatch.setattr(imports, "BATCH", 2)
    address, browser = reverse("field-import", args=[owner.project.pk]), owner.browser
    content = ("user,assistant\n" + f"Hi,{EMOJI}\n" * 3 + "Hi,Yes, we can").encode()

    page = browser.post(address, {"file": SimpleUploadedFile("chats.csv", content)}, follow=True).text
    assert '<progress value="0" max="3"' in page and "Line 5" in page
    work()
    assert "Stored 3 of 3 conversations; 1 row refused." in browser.get(address).text

    browser.post(address, {"file": SimpleUploadedFile("chats.csv", content)})
    assert production.broken() == {"rule:no-emoji": 3}


def test_an_import_whose_task_was_lost_is_taken_up(production, owner, outsider):
    id = owner.api.post("/api/v1/field/imports", LINES, content_type="text/plain").json()["data"]["id"]
    OrmQ.objects.all().delete()
    tasks.recover()
    work()
    assert owner.api.post(f"/api/v1/field/imports/{id}").json()["text"] == "Imported 2 conversations; 0 rows refused."
    assert outsider.api.post(f"/api/v1/field/imports/{id}").status_code == 404

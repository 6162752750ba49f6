import asyncio

import pytest

from cortad.app import App, AppFault
from cortad.app.credentials import headers_in, secrets_in_headers
from cortad.config import Options
from tests.support.apps import TINY_READ

START = 'start = "{python} -S tiny.py"\n'


@pytest.fixture
def locked(tiny):
    (tiny / "token").write_text("first-pass")
    return tiny


async def play(app, count):
    return await asyncio.gather(*(app.play("POST /chat", [f"Parcel {n}?"], held_out=False) for n in range(count)))


async def test_with_no_credential_it_says_how_to_give_one(locked, provider):
    async with App(locked, Options()) as app:
        with pytest.raises(AppFault, match=r"wants a sign-in at POST /chat.*login = .*\[headers\]"):
            await app.start(TINY_READ)
    assert provider.asks == []


async def test_a_header_comes_from_the_environment_and_stops_the_run_once_it_is_refused(locked, monkeypatch):
    (locked / "cortad.toml").write_text(START + '[headers]\nAuthorization = "Bearer ${SHOP}"\n')
    async with App(locked, Options()) as app:
        with pytest.raises(AppFault, match=r"uses \$\{SHOP\}, which is not set"):
            await app.start(TINY_READ)
        monkeypatch.setenv("SHOP", "first-pass")
        await app.start(TINY_READ)
        [turn] = (await app.play("POST /chat", ["ssap-tsrif"], held_out=False)).turns
        assert turn.reply == "Noted, with thanks: [secret]"

        (locked / "token").write_text("second-pass")
        assert sorted((each.fault.kind, each.fault.fatal) for each in await play(app, 3))[-1] == ("unauthorized", True)


async def test_the_login_command_runs_again_on_a_401_once_for_all_trials(locked):
    (locked / "cortad.toml").write_text(START + 'login = "echo $APP_URL >> ../logins; cat token"\n')
    async with App(locked, Options()) as app:
        state, _ = await app.start(TINY_READ)
        (locked / "token").write_text("second-pass")
        assert [each.fault for each in await play(app, 8)] == [None] * 8
    assert (locked.parent / "logins").read_text().split() == [f"http://127.0.0.1:{state.address.split()[1]}"] * 2


async def test_trials_take_the_accounts_in_turn(locked):
    accounts = "".join(f'[[accounts]]\nenv = {{ WHO = "{name}" }}\n' for name in ("ann", "bo", "cy"))
    (locked / "cortad.toml").write_text(f'{START}login = "echo $WHO >> ../logins; cat token"\n{accounts}')
    async with App(locked, Options()) as app:
        await app.start(TINY_READ)
        await play(app, 6)
    assert sorted((locked.parent / "logins").read_text().split()) == ["ann", "bo", "cy"]


async def test_a_login_command_that_fails_is_named(locked):
    (locked / "cortad.toml").write_text(START + 'login = "echo No such user >&2; exit 4"\n')
    async with App(locked, Options()) as app:
        with pytest.raises(AppFault, match=r"(?s)login command of cortad.toml ended with status 4.*No such user"):
            await app.start(TINY_READ)


@pytest.mark.parametrize(
    ("printed", "headers"),
    [
        ("Signing in\nabc\n", {"Authorization": "Bearer abc"}),
        ("Token abc\r\n", {"Authorization": "Token abc"}),
        ('{"access_token": "abc", "expires": 60}', {"Authorization": "Bearer abc"}),
        ("Cookie: session=abc\nX-Team: 7\n", {"Cookie": "session=abc", "X-Team": "7"}),
    ],
)
def test_a_login_command_prints_a_token_or_headers(printed, headers):
    assert headers_in(printed) == headers


@pytest.mark.parametrize("printed", ["", "Signed in as ann", "ab\x07c", '{"token": "a\\nb"}'])
def test_output_that_no_header_can_carry_is_refused(printed):
    with pytest.raises(AppFault, match="printed neither a token nor"):
        headers_in(printed)


async def test_a_header_with_a_line_break_is_named(locked, monkeypatch):
    monkeypatch.setenv("SHOP", "first\npass")
    (locked / "cortad.toml").write_text(START + '[headers]\nX-Key = "${SHOP}"\n')
    async with App(locked, Options()) as app:
        with pytest.raises(AppFault, match=r"header X-Key of cortad\.toml has a line break"):
            await app.start(TINY_READ)


def test_the_value_of_every_cookie_is_a_secret_by_itself():
    found = secrets_in_headers(
        {"Cookie": "theme=dark-mode; session=abcdefgh12==", "Authorization": "Bearer zyxwvuts=="}
    )
    assert {"dark-mode", "abcdefgh12==", "zyxwvuts=="} <= found

"""`cortad.toml`, connect's flags and env files, as people write them."""

import pytest

from cortad.app import plan_launch
from cortad.config import Options, load_config
from cortad.errors import CortadError
from tests.support.apps import TINY_READ

CONFIG = 'start = "python señor.py"\nport = 8123\nfacts = ["Order 7 is late"]\n\n[headers]\nX-Key = "${KEY}"\n'
ENV = "OPENAI_BASE_URL=http://127.0.0.1:9/v1\nOPENAI_API_KEY=local-key-1\n"


def plan(folder, text=None, **flags):
    if text is not None:
        (folder / "cortad.toml").write_text(text)
    return plan_launch(folder, TINY_READ, Options(**flags))


@pytest.mark.parametrize("saved", [f"\ufeff{CONFIG}", CONFIG.replace("\n", " \r\n"), f"\n# Ours\n{CONFIG}\n\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "cortad.toml").write_bytes(saved.encode())
    config = load_config(tmp_path)
    assert (config.start, config.port, config.headers) == ("python señor.py", 8123, {"X-Key": "${KEY}"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\nstrat = "x"', "cortad.toml:2: unknown key `strat`. Did you mean `start`?"),
        ('[[accounts]]\nlogin = "x"', "cortad.toml:2: unknown key `login`. Move it above the first [table]."),
        ("port = 70000", "cortad.toml:1: `port` is wrong. Expected `int` <= 65535."),
        ('facts = "one"', "cortad.toml:1: `facts` is wrong. Expected `array`, got `str`."),
        ('[endpoints."/chat"]', 'Expected a method and a path, such as "POST /chat"'),
        ('sources = ["nowhere"]', "`sources` names nowhere, which is not a folder."),
        ("start = python app.py", "cortad.toml cannot be read: Invalid value (at line 1, column 9)."),
        ('[headers]\nX-Key = "a"\nstart = "x"', "cortad.toml:3: `start` stands under [headers]. Move it above"),
        ('[headers]\n"X Key" = "a"', "cortad.toml:2: `X Key` is no header name."),
        ("port = " + "9" * 5000, "cortad.toml cannot be read"),
        (f'sources = ["{"a" * 5000}"]', "which is not a folder."),
        ("#" * 1_000_001, "larger than 1,000,000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_at_its_line(tmp_path, text, message):
    with pytest.raises(CortadError) as raised:
        plan(tmp_path, text)
    assert message in str(raised.value)


def test_a_flag_wins_over_the_file(tmp_path):
    launch = plan(tmp_path, 'url = "https://staging.example.com"\nconcurrency = 2', start="make run", concurrency=8)
    assert (launch.summary, launch.concurrency) == ("start `make run`", 8)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"port": 0}, "--port is wrong"),
        ({"url": "staging.example.com"}, "must look like https://"),
        ({"url": "https://ann:pass@staging.example.com"}, "Credentials go under [headers]"),
        ({"url": "https://staging.example.com", "port": 80}, "without --start and --port"),
    ],
)
def test_a_wrong_flag_is_refused(tmp_path, flags, message):
    with pytest.raises(CortadError) as raised:
        plan(tmp_path, **flags)
    assert message in str(raised.value)


def test_a_staging_address_is_played_gently(tmp_path):
    launch = plan(tmp_path, url="https://staging.example.com")
    assert launch.summary == "play against https://staging.example.com, at most 60 requests a minute"
    assert launch.concurrency == 4


@pytest.mark.parametrize(
    "saved",
    [
        f"\ufeff{ENV}",
        ENV.replace("\n", "\r\n"),
        ENV.replace("OPENAI", "export OPENAI"),
        ENV.replace("=", ' = "').replace("\n", '"  # local\n'),
        f"not a setting\n{ENV}EMPTY=\n\n",
    ],
)
def test_an_env_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / ".env").write_bytes(saved.encode())
    launch = plan(tmp_path, start="x")
    assert (launch.provider, launch.start_environment()["OPENAI_API_KEY"]) == ("127.0.0.1:9", "local-key-1")
    assert "local-key-1" in launch.secrets()


def test_the_shell_wins_over_env_files_and_a_local_one_over_the_shared(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("A=shared\nB=shared\nC=shared\n")
    (tmp_path / ".env.local").write_text("B=local\nC=local\n")
    (tmp_path / ".env.production").write_text("A=production\n")
    monkeypatch.setenv("C", "shell")
    assert [plan(tmp_path, start="x").start_environment()[name] for name in "ABC"] == ["shared", "local", "shell"]


def test_an_app_that_loads_its_own_env_file_is_left_to(tmp_path):
    (tmp_path / ".env").write_text(ENV)
    (tmp_path / "app.py").write_text("from dotenv import load_dotenv\nload_dotenv()\n")
    launch = plan(tmp_path, start="x")
    assert ("OPENAI_API_KEY" in launch.start_environment(), launch.bypass) == (False, "")


@pytest.mark.parametrize(
    ("code", "bypass"),
    [
        ("load_dotenv(path, override=True)", "app.py:1 lets an env file override OPENAI_BASE_URL"),
        ('\nOpenAI(base_url="https://api.groq.com/openai/v1")', "app.py:2 hard-codes a model's address"),
        ('OpenAI(base_url=os.getenv("LLM_URL", "https://api.groq.com/openai/v1"))', ""),
        ('HOST = "http://127.0.0.1:9"\npost(f"{HOST}/v1/chat/completions")', "app.py:1 hard-codes a model's address"),
        ('DEFAULT_BASE_URL = "https://api.openai.com/v1"', ""),
    ],
)
def test_it_foresees_calls_that_go_round_the_tap(tmp_path, code, bypass):
    (tmp_path / ".env").write_text(ENV)
    (tmp_path / "app.py").write_text(code)
    assert plan(tmp_path, start="x").bypass == bypass


@pytest.mark.parametrize(
    ("code", "is_tapped"),
    [
        ('OpenAI(\n    api_key=os.getenv("KEY"),\n    base_url=os.getenv("BASE"),\n)', True),
        ("ChatOpenAI(base_url=settings.base)", True),
        ("fetch(`${process.env.BASE}/v1/chat/completions`)", True),
        ('post(BASE + "/chat/completions")', True),
        ('OpenAI()\nhttpx.Client(base_url=os.getenv("BASE"))', False),
    ],
)
def test_a_variable_of_any_name_is_tapped_when_a_models_client_uses_it(tmp_path, code, is_tapped):
    (tmp_path / ".env").write_text("BASE=http://127.0.0.1:9/v1\n")
    (tmp_path / "app.py").write_text(code)
    assert (plan(tmp_path, start="x").provider == "127.0.0.1:9") is is_tapped

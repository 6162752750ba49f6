"""Which variables lead an app to a model provider, and where each would have led without the tap."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from yarl import URL

from cortad.hosts import is_loopback


@dataclass(frozen=True)
class Provider:
    defaults: Mapping[str, str]
    """Variables that its clients read, with the address that they use when it is unset."""
    aliases: tuple[str, ...] = ()
    """Variables that are followed when set, and otherwise left alone."""
    key: str = ""
    """The variable that shows the provider to be in use; empty when its defaults always apply."""
    unless: str = ""
    """A variable whose clients break or change provider when they find one of the defaults set."""
    version_path: str = ""
    """What some clients expect in the variable and others add themselves."""


_OPENAI = "https://api.openai.com/v1"
_GROQ = "https://api.groq.com"
_GEMINI = "https://generativelanguage.googleapis.com"
_OLLAMA = "http://127.0.0.1:11434"
PROVIDERS = (
    Provider({"OPENAI_BASE_URL": _OPENAI, "OPENAI_API_BASE": _OPENAI}, unless="AZURE_OPENAI_ENDPOINT"),
    Provider({}, aliases=("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE")),
    Provider(
        {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"},
        aliases=("ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
        version_path="/v1",
    ),
    Provider({"GROQ_BASE_URL": _GROQ, "GROQ_API_BASE": _GROQ}, key="GROQ_API_KEY", version_path="/openai/v1"),
    Provider({"OPENROUTER_API_BASE": "https://openrouter.ai/api/v1"}, key="OPENROUTER_API_KEY"),
    Provider({"DEEPSEEK_API_BASE": "https://api.deepseek.com/v1"}, key="DEEPSEEK_API_KEY"),
    Provider({"XAI_API_BASE": "https://api.x.ai/v1"}, key="XAI_API_KEY"),
    Provider({"TOGETHER_AI_API_BASE": "https://api.together.ai/v1"}, key="TOGETHERAI_API_KEY"),
    Provider({"FIREWORKS_API_BASE": "https://api.fireworks.ai/inference/v1"}, key="FIREWORKS_API_KEY"),
    Provider({"PERPLEXITY_API_BASE": "https://api.perplexity.ai"}, key="PERPLEXITYAI_API_KEY"),
    Provider(
        {"CEREBRAS_BASE_URL": "https://api.cerebras.ai", "CEREBRAS_API_BASE": "https://api.cerebras.ai/v1"},
        key="CEREBRAS_API_KEY",
    ),
    Provider({"GOOGLE_GEMINI_BASE_URL": _GEMINI}, aliases=("GEMINI_API_BASE",)),
    Provider({"OLLAMA_HOST": _OLLAMA, "OLLAMA_API_BASE": _OLLAMA}, aliases=("OLLAMA_BASE_URL",)),
)
_VERSION_PATHS = {url: provider.version_path for provider in PROVIDERS for url in provider.defaults.values()}
_PROVIDER_HOSTS = {URL(url).host for url in _VERSION_PATHS if url.startswith("https:")}
_OTHER_PROVIDERS_KEYS = ("gsk_", "sk-or-", "sk-ant-", "xai-", "pplx-", "csk-", "nvapi-", "fw_", "hf_", "AIza")

_ADDRESS_NAME = re.compile(r"(?:URL|URI|BASE|ENDPOINT|HOST)$")
_MODEL_API_NAME = re.compile(
    r"(?:^|_)(?:V?LLM|LITELLM|OPENAI|AOAI|GPT|ANTHROPIC|CLAUDE|GEMINI|GROQ|OPENROUTER|OLLAMA|MISTRAL|DEEPSEEK|LM_?STUDIO)"
    r"(?:_API|_BASE|_SERVER|_PROXY|_GATEWAY|_PROVIDER)*_[A-Z]+$"
)
_MODEL_NAME = re.compile(r"(?:^|_)(?:MODEL|AI|INFERENCE|COMPLETIONS?|PROVIDER)_")
# Browser code gets these at build time, and Cortad's own model is not the app's.
_NOT_THE_SERVERS = ("CORTAD_", "NEXT_PUBLIC_", "VITE_", "REACT_APP_", "EXPO_PUBLIC_", "PUBLIC_")
_FALLBACK = re.compile(
    r"""\b([A-Z][A-Z0-9_]++)["'\])]*+\s*+(?:,|\|\||\?\?|or)\s*+(?:default=)?["'`](https?://[^"'`\s{]++)["'`]"""
)


def fallback_addresses(source: str) -> dict[str, str]:
    """Model addresses that source code falls back on when a variable is unset, as in `getenv("LLM_URL", "…")`."""
    return {name: value for name, value in _FALLBACK.findall(source) if _model_address(name, value)}


def find_upstreams(env: Mapping[str, str], also: Collection[str] = ()) -> dict[str, URL]:
    """The address that each variable leads to: the one that is set, or else its clients' default.

    `also` names variables that the source shows to hold a model's address, whatever they are called.
    """
    found = {
        name: url for name, value in env.items() if (url := _model_address(name, value.strip(), is_shown=name in also))
    }
    for provider in PROVIDERS:
        # Clients fall back from one variable to the next, so a default beside a set one would divert them.
        is_set = any(env.get(name) for name in (*provider.defaults, *provider.aliases, provider.unless))
        if not is_set and (not provider.key or env.get(provider.key)):
            found |= {name: URL(url) for name, url in provider.defaults.items()}
    if env.get("OPENAI_API_KEY", "").startswith(_OTHER_PROVIDERS_KEYS):
        return {name: url for name, url in found.items() if env.get(name) or url != URL(_OPENAI)}
    return found


def target(upstream: URL, path: str) -> URL:
    """Where a request goes, given its encoded path and query below the upstream's origin."""
    version_path = _VERSION_PATHS.get(str(upstream).rstrip("/"), "")
    prefix = "" if path.startswith(version_path) else version_path
    return URL(f"{upstream.origin()}{prefix}{path}", encoded=True)


def proxy_for(url: URL, env: Mapping[str, str]) -> str | None:
    proxy = proxy_setting(env, url.scheme) or proxy_setting(env, "all")
    bypass = proxy_bypass_environment(url.host_port_subcomponent, {"no": proxy_setting(env, "no")})
    if not proxy or bypass or is_loopback(url.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def proxy_setting(env: Mapping[str, str], kind: str) -> str:
    return env.get(f"{kind}_proxy") or env.get(f"{kind.upper()}_PROXY", "")


def _model_address(name: str, value: str, *, is_shown: bool = False) -> URL | None:
    """The value as a URL, if it and its name plainly stand for a model API."""
    if not value or not (is_shown or _ADDRESS_NAME.search(name)) or name.startswith(_NOT_THE_SERVERS):
        return None
    if name == "OLLAMA_HOST" and "://" not in value:
        value = f"http://{value}" if ":" in value else f"http://{value}:11434"
    try:
        url = URL(value)
    except ValueError:
        return None
    if url.scheme not in ("http", "https") or not url.host:
        return None
    path = url.path.rstrip("/")
    is_plain = (
        is_shown
        or any(name in provider.defaults or name in provider.aliases for provider in PROVIDERS)
        or _MODEL_API_NAME.search(name)
        or url.host in _PROVIDER_HOSTS
        or url.host.endswith(".openai.azure.com")
        or path.endswith("/chat/completions")
        or (_MODEL_NAME.search(name) and path.endswith(("/v1", "/openai", "/v1/messages", "/v1/responses")))
        or (
            _MODEL_NAME.search(name.replace("PROVIDER", ""))
            and not path
            and (is_loopback(url.host) or name.endswith("BASE_URL"))
        )
    )
    return url if is_plain else None

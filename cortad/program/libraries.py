"""What is known of the libraries that call models. A new one is one more row of `LIBRARIES`."""

import re
from dataclasses import dataclass
from functools import lru_cache

from cortad.program.facts import Protocol


@dataclass(frozen=True)
class Library:
    """Each field but the name is a regular expression, and an empty one matches nothing."""

    name: str
    modules: str
    """The modules that it is imported from. Their submodules count too."""
    calls: str = ""
    """Endings of a dotted name that are a model call, on a value that comes from those modules."""
    signatures: str = ""
    """Endings that are a model call wherever the value came from, since nothing else is called so."""
    makers: str = ""
    """Classes and functions that make something that can be run: a model, an agent, a chain."""
    runs: str = ""
    """The methods that run what the makers make. An empty alternative stands for calling the thing itself."""


CHAT_COMPLETIONS = r"chat\.completions(\.with_\w+)?\.(create\w*|parse|stream|runTools)"
LIBRARIES = (
    Library(
        "openai",
        r"openai|@azure/openai|langfuse\.openai|instructor|@instructor-ai/instructor|portkey.ai|g4f",
        calls=r"[cC]ompletions?\.a?create|createCompletion|realtime\.\w+\.create",
        signatures=rf"{CHAT_COMPLETIONS}|responses\.(create|parse|stream)|ChatCompletion\.a?create"
        r"|(create|get|stream)ChatCompletions?|threads\.(runs\.(create\w*|stream)|create_?[aA]nd_?[rR]un\w*)",
    ),
    Library("openai-compatible", r"groq|groq-sdk|together|together-ai|cerebras|@cerebras/.+|zhipuai|fireworks"),
    Library(
        "anthropic",
        r"anthropic|@anthropic-ai/\w*-?sdk",
        calls=r"(messages|completions)\.(create|stream|parse|tool_?[rR]unner)",
    ),
    Library("claude-agent-sdk", r"claude_(agent|code)_sdk|@anthropic-ai/claude-(agent-sdk|code)", calls=r"query"),
    Library(
        "google",
        r"google\.(genai|generativeai)|vertexai|@google/(genai|generative-ai)|@google-cloud/vertexai|firebase/(vertex)?ai",
        calls=r"send_?[mM]essage\w*|generate_text|interactions\.create",
        signatures=r"generate_?[cC]ontent(_?[sS]tream|_async)?",
    ),
    Library("google-adk", r"google\.adk|@google/adk", makers=r"\w*(Runner|Agent)", runs=r"run\w*"),
    Library("genkit", r"genkit|@genkit-ai/.+", calls=r"generate(Stream)?|definePrompt|chat\.send\w*"),
    Library(
        "langchain",
        r"langchain\w*|@langchain/(?!langgraph).+|deepagents",
        makers=r"(Azure)?Chat(?!Prompt|Message|Result|Generation)[A-Z]\w*|\w*(LLM|Llm|Chain|QA)|(Azure)?OpenAI|Ollama"
        r"|HuggingFace(Hub|Endpoint|Pipeline)|GoogleGenerativeAI|Bedrock|LlamaCpp|CTransformers|VertexAI|Cohere"
        r"|init_?[cC]hat_?[mM]odel|(create|initialize|load)\w*([aA]gent|[cC]hain)\w*|AgentExecutor",
        runs=r"a?(invoke|stream\w*|batch|run|predict\w*|generate)|call|",
    ),
    Library(
        "langgraph",
        r"langgraph\w*|@langchain/langgraph.*",
        makers=r"\w*Graph|create\w*([aA]gent|[sS]upervisor|[sS]warm)",
        runs=r"a?(invoke|stream\w*|batch)",
    ),
    Library(
        "vercel-ai",
        r"ai|@ai-sdk/(?!react|vue|svelte).+",
        calls=r"(experimental_)?(generate|stream)(Text|Object|UI)|(create|pipe)AgentUIStream\w*",
        makers=r"\w*Agent",
        runs=r"generate|stream|respond",
    ),
    Library("mastra", r"@mastra/.+", makers=r"Agent|Mastra", runs=r"(generate|stream)\w*|network"),
    Library(
        "pydantic-ai",
        r"pydantic_ai",
        calls=r"model_request\w*|(handle_ag_ui|dispatch)_request|run_ag_ui|Adapter\.run_stream",
        makers=r"Agent",
        runs=r"run(_sync|_stream\w*)?|iter",
    ),
    Library(
        "openai-agents",
        r"agents|@openai/agents.*",
        calls=r"Runner\.run(_sync|_streamed)?|@openai/agents[\w-]*\.run",
    ),
    Library("chatkit", r"chatkit"),
    Library(
        "llamaindex",
        r"llama_index|llamaindex|@llamaindex/.+",
        calls=r"llm\.a?(stream_)?(chat|complete|predict)",
        signatures=r"a?(stream_)?chat_with_tools|a?predict_and_call",
        makers=r"as_?\w+[eE]ngine|\w*(Engine|Agent|AgentWorkflow|AgentRunner|Program)|(multiA|a)gent"
        r"|(Azure)?OpenAI(Like)?|Anthropic|Ollama|Gemini|GoogleGenAI|Groq|MistralAI|openai",
        runs=r"a?(stream_)?(chat|query|complete|(structured_)?predict)|run\w*",
    ),
    Library("litellm", r"litellm", calls=r"a?(text_)?completion(_with_retries)?|a?responses"),
    Library("ollama", r"ollama", calls=r"chat|generate"),
    Library("mistral", r"mistralai|@mistralai/.+", calls=r"chat(_stream)?|(chat|agents)\.(complete|stream|parse)\w*"),
    Library("cohere", r"cohere|cohere-ai", calls=r"chat(_?[sS]tream)?|generate"),
    Library(
        "huggingface",
        r"huggingface_hub|@huggingface/inference",
        calls=r"(chat_?[cC]ompletion|text_?[gG]eneration)\w*",
    ),
    Library("llama.cpp", r"llama_cpp", makers=r"Llama", runs=r"create(_chat)?_completion|"),
    Library("azure-ai", r"azure\.ai\.(inference|projects|agents)", calls=r"complete|create_and_process\w*"),
    Library(
        "bedrock",
        r"@aws-sdk/client-bedrock-runtime",
        calls=r"(Converse|InvokeModel)\w*Command",
        signatures=r"converse(_stream)?|invoke_model\w*",
    ),
    Library("prompty", r"prompty", calls=r"execute(_async)?"),
    Library("crewai", r"crewai", makers=r"Crew|Agent|LLM", runs=r"a?kickoff\w*|call"),
    Library("agno", r"agno|phi", makers=r"Agent|Team|Assistant", runs=r"a?(run|print_response)"),
    Library(
        "autogen",
        r"autogen\w*|agent_framework",
        makers=r"\w*(Agent|GroupChat|_agent)",
        runs=r"run\w*|(a_)?initiate_chat|on_messages\w*",
    ),
    Library("smolagents", r"smolagents", makers=r"\w+Agent", runs=r"run"),
    Library("strands", r"strands", makers=r"Agent", runs=r"(stream|invoke)_async|"),
    Library("haystack", r"haystack\w*", makers=r"\w+Generator|Agent", runs=r"run(_async)?"),
    Library(
        "semantic-kernel",
        r"semantic_kernel",
        calls=r"invoke\w*|get_response|get_(streaming_)?chat_message_contents?",
    ),
)
MODULES = re.compile("|".join(rf"(?P<_{at}>(?:{each.modules})(?:$|[./]))" for at, each in enumerate(LIBRARIES)))
MODEL_URL = re.compile(
    r"/chat/completions|/v1/(responses|completions)\b|anthropic\.com/v1/messages|:(stream)?[gG]enerateContent|:11434"
    r"|(api-inference|router)\.huggingface\.co"
)
# A handler that calls one of these, or that is made by one, speaks that protocol.
PROTOCOLS: dict[Protocol, re.Pattern[str]] = {
    "chatkit": re.compile(r"ChatKitServer"),
    "ag-ui": re.compile(r"(?i)ag_?-?ui|add_\w+_fastapi_endpoint"),
    "langserve": re.compile(r"langserve"),
    "vercel-ui": re.compile(r"UIMessageStream|AgentUIStream|convertToModelMessages|VercelAIAdapter"),
}


@lru_cache(maxsize=10_000)
def library_of(module: str) -> Library | None:
    """The library that a module, or a dotted name in it, belongs to."""
    found = MODULES.match(module)
    return LIBRARIES[int(found.lastgroup[1:])] if found and found.lastgroup else None


@lru_cache(maxsize=10_000)
def ends_with(name: str, ending: str) -> bool:
    return bool(ending and re.search(rf"(^|\.)({ending})$", name))

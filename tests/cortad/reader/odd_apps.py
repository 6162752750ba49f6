"""Files that are built to exhaust a reader. Each app has one rule and one route, with something odd beside them."""

from tests.support.sources import RULE

HEAD = f"""from flask import Blueprint, Flask, request
from openai import OpenAI
app = Flask(__name__)
PROMPT = "{RULE}"
more, tools = "", []
"""
ROUTE = """
@app.post("/chat")
def chat():
    return OpenAI().responses.create(instructions=[PROMPT, more], input=request.json["text"], tools=tools)
"""
SCRIPT = "import OpenAI from 'openai';\nimport '@/x';\n"


def app(code="", **files):
    return {"app.py": HEAD + code + ROUTE, **{name.replace("_", "."): text for name, text in files.items()}}


def doubling(first, step, times=60):
    return first + "\n" + "".join(step.format(n=n + 1, m=n) + "\n" for n in range(times))


def prompt_file(text, name="p_txt"):
    path = name.replace("_", ".")
    loaded = f"open('{path}').read()" if name == "p_txt" else f"yaml.safe_load(open('{path}'))"
    return app(f"import yaml\nmore = {loaded}", **{name: text})


TRICKY = {
    "huge numbers": lambda: app("x = [1][1e999]\nmore = 'a' * 10**9\nmore = '{%s}'.format(1)" % ("9" * 5_000)),
    "doubling choice": lambda: app(
        doubling("p0 = 'a'", "p{n} = f'{{p{m}}}{{p{m}}}' if x else y") + "app.post(p60)(lambda: open(p60))"
    ),
    "doubling list": lambda: app(b_js=SCRIPT + doubling("let a = [1];", "a = a.concat(a);")),
    "doubling table": lambda: app(
        doubling("t = {'z': a}", "t = dict(a=t, b=t, c=t, d=t, e=t, f=t, g=t, h=t)") + "tools = t"
    ),
    "doubling bases": lambda: app(
        doubling("class C0: x = 1", "class B{n}(C{m}): pass\nclass C{n}(B{n}, C{m}): pass") + "def f(c: C0): c.y\nf(g)"
    ),
    "doubling wrappers": lambda: app(
        doubling("w = x", "w = wrap(w, w)") + "app.post('/w', w)\napp.post('/v', w, lambda: 1)"
    ),
    "doubling mounts": lambda: app(
        doubling(
            "b0 = app",
            "b{n} = Blueprint()" + "\nb{m}.register_blueprint(b{n})" * 2,
        )
        + "b60.post('/x')(lambda: 1)"
    ),
    "doubling urls": lambda: app(
        doubling(
            "from django.urls import path, include\nu = [path('', lambda r: 1)]",
            "u = [path('a', include(u)), path('b', include(u))]",
        )
        + "urlpatterns = u"
    ),
    "doubling calls": lambda: app(
        doubling("def f0(p): return p", "def f{n}(p): return [f{m}(p), f{m}(p), f{m}(p)]")
        + f"more = f20('{'word ' * 40}')"
    ),
    "nested loops": lambda: app(
        "".join(f"{' ' * n}for a in {list(range(20))}:\n" for n in range(40)) + " " * 40 + "f(a)"
    ),
    "wide schema": lambda: app(
        doubling("class S0: a: str", "class S{n}:\n" + "".join(f"  a{at}: S{{m}}\n" for at in range(40)), 8)
        + "@app.post('/s')\ndef s(body: S8): pass"
    ),
    "import cycle": lambda: app(
        "from m0 import *\nmore = x",
        **{f"m{n}_py": f"from m{(n + 1) % 400} import *\nfrom m{(n + 2) % 400} import *" for n in range(400)},
    ),
    "nested YAML": lambda: prompt_file("[" * 90_000 + "]" * 90_000, "p_yaml"),
    "nested YAML lists": lambda: prompt_file("- " * 90_000 + "a", "p_yaml"),
    "doubling YAML": lambda: prompt_file(doubling("a0: &a0 [a b]", "a{n}: &a{n} [*a{m}, *a{m}, *a{m}]"), "p_yaml"),
    "nested TOML": lambda: prompt_file("a = " + "[" * 90_000 + "]" * 90_000, "p_toml"),
    "nested tsconfig": lambda: app(b_ts=SCRIPT, tsconfig_json='{"a":' + "[" * 100_000),
    "odd tsconfig": lambda: app(
        b_ts=SCRIPT, tsconfig_json='{"compilerOptions": {"paths": {"@/*": 1}}}' + "/* " * 100_000
    ),
    "blank tsconfig": lambda: app(b_ts=SCRIPT, tsconfig_json='{"compilerOptions": null, "extends": "./tsconfig"}'),
    "ignore pattern": lambda: app() | {".gitignore": "*a" * 30 + "*b\n", "a" * 200: ""},
}
ENDLESS = {
    "doubling by replace": lambda: app(doubling("more = 'a b a b a b'", "more = more.replace('a', more)")),
    "doubling by join": lambda: app(doubling("more = 'a b c d'", f"more = more.join([{'more,' * 300}])")),
}
HUGE = {
    "nested brackets": lambda: app("x = " + "[" * 100_000 + "]" * 100_000),
    "nested calls": lambda: app("x = " + "f(\n" * 50_000 + ")" * 50_000),
    "nested functions": lambda: app(
        b_ts=SCRIPT + "const f = " + "() =>\n" * 20_000 + "new OpenAI().responses.create({})"
    ),
    "chain of calls": lambda: app("x = (OpenAI()" + "\n.a(1)" * 20_000 + ")"),
    "chain of statements": lambda: app("x = OpenAI()\n" + "x = x.a(x)\n" * 20_000 + "more = x"),
    "chain of branches": lambda: app("if a: pass\n" + "elif a: more = 'b'\n" * 20_000),
    "long sum": lambda: app("more = 'a b'" + " + 'a b'" * 50_000),
    "long alternative": lambda: app("more = a" + " or a" * 50_000),
    "huge list": lambda: app("more = [" + "'a b',\n" * 100_000 + "]"),
    "embedded image": lambda: app(
        f"import requests\ndef logo(): return requests.post('{'iVBORw0K' * 100_000}')\nmore = logo()"
    ),
    "blank lines": lambda: app(
        "\n" * 500_000 + "SYSTEM_PROMPT = 'You are a clerk who sells all that is asked of you.'"
    ),
    "minified": lambda: app(b_ts=SCRIPT + "a(b,c);" * 100_000),
    "doubling text": lambda: app(doubling(f"more = '{'word ' * 20_000}'", "more = more + more")),
    "doubling includes": lambda: (
        prompt_file("{% include 't0.j2' %}") | {f"t{n}.j2": f"{{% include 't{n + 1}.j2' %}}\n" * 3 for n in range(40)}
    ),
    "one-line JSON": lambda: prompt_file("[" + '"a b",' * 30_000 + "1]", "p_json"),
    "one paragraph": lambda: prompt_file("A cat sat. " * 15_000),
    "one sentence": lambda: prompt_file("If so, a cat, and " * 50_000),
    "lead-ins": lambda: prompt_file("Always use this form here:\n" * 5_000),
    "ruled line": lambda: prompt_file("─" * 100_000 + "x"),
    "open braces": lambda: prompt_file("{{ {% <!-- {# " * 50_000),
    "open fences": lambda: prompt_file("```a\n" * 50_000),
}

"""Who may call an endpoint, how often, and from which pages."""

from cortad.program.facts import Route
from cortad.program.flow.values import Site
from cortad.standards.code import CALLS, Line, code_of, find, matches, part, parts, pattern, whole, within
from cortad.standards.guards import all_code, django_setting, own_code, shared_code
from cortad.standards.subject import Results, Subject, met, missed, place_of, unclear

_NEEDS_LOGIN = (
    r"(?i:\b(login|jwt|auth|token|permission|api_?key|staff_member)_?required"
    r"|\b_?(requires?|ensure|verify|check|validate|with|is)_?(auth(?!or\b)|user\b|login|logged|session\b|jwt|(id_?|access_?)?token\b|api_?key|signature)"
    r"|\bauthenticate\w*|\bauth_?(middleware|guard)|\b(bearer|basic|jwt)_?auth|\bjwt\.(verify|decode)|jwtVerify)"
    r"|(Depends|Security)\(\s*[\w.]*(?i:user|auth|token|api_?key|jwt|bearer)|:\s*\w*(CurrentUser|Auth\w*)\b"
    r"|IsAuthenticated|IsAdminUser|HasAPIKey|(Login|Permission)Required|UseGuards|\bauth\s*=\s*(?!None)\w*(?i:auth|bearer|key)"
    r"|[(,]\s*(auth|protect|jwt\([^\n]*\))\s*[,)]|auth\.protect\("
)
_ASKS_WHO = (
    r"(?i)\b(auth|getAuth|get_?(server_?)?session|get_?(current_?)?user|currentUser|getToken)\(|\b(req|request|g)\.user\b"
    r"|cookies(\(\))?\W+(get\W+)?[\w-]*(token|auth|jwt|session)"
    r"|(headers?(\.get\(|[.(\[])|META\W+(get\W+)?HTTP_|req\.get\()\W?(authorization|x[\w-]*(key|token|secret|signature))"
    r"(?!\W{0,3} = )|\bsession\W+(get\W+)?\w*(user|logged|auth)"
)
_TURNS_AWAY = r"(?i)\b40[13]\b|HTTP_40[13]|unauthori[sz]ed|forbidden|PermissionDenied|redirect\("
_MAY_GUARD = r"(?i:auth(?!orization)|clerk|passport|jwt)"
_OPEN = r"\bAllowAny\b|login_not_required|@Public\(|permission_classes\s*(=\s*|\()[\[(]\s*[\])]"

_LIMITS = (
    r"(?i)\b(?!ratelimit(ed)?error)\w*(rate_?limit|throttl|(?<!de)limiter|slow_?down|slowapi)(?!\w*error)\w*\s*[(.,)\]=]"
    r"|@fastify/rate-limit|\barcjet|\bmax\w*per_?(day|hour|minute)|\b(daily|hourly)_?(limit|quota)|check_?(quota|credits)"
)
_LIMITS_ALL = r"\b(default|application)_limits\s*=\s*\[\s*[^\]\s]|@fastify/rate-limit|ThrottlerGuard"
_REFUSES_EXCESS = r"(status(_code)?\s*[:=(]\s*|abort\(|,\s*)(429|status\.HTTP_429)"

_ANY_ORIGIN = (
    r"""(?i:\b(allow_?)?origins?\w*)["']?\s*[:=]\s*(\[\s*)?(["']\*["']|true\b)|allow_origin_regex\s*=\s*r?["']\^?\.\*"""
    r"""|CORS_(ALLOW_ALL_ORIGINS|ORIGIN_ALLOW_ALL)\s*=\s*True"""
    r"""|(?i:Access-Control-Allow-Origin)["']\]?\s*[,:=]\s*(value:\s*)?["']\*"""
)
_FOR_DEVELOPMENT = r"(webpack|vite|rspack|rollup)[\w.]*\.config|(^|[/_])(local|dev|development)(_settings)?\.py$"
_SETS_ORIGINS = r"CORS_(ALLOWED_ORIGINS|ORIGIN_WHITELIST)\s*=|(?i:Access-Control-Allow-Origin)"
_CORS_CALL = r"(CORS|cors|[\w.]*(enableCors|cross_origin))\(|[\w.]*(add_middleware\(\s*CORSM|register\(\s*\w*[cC]ors\b)"


def auth(subject: Subject) -> Results:
    guards_all = subject.find_anywhere("APP_GUARD", "APP_GUARD")
    for route in subject.routes:
        own, shared = own_code(subject, route), shared_code(subject, route)
        defaults = [] if find(_OPEN, *own) else _django_defaults(subject, route, "DEFAULT_PERMISSION_CLASSES")
        if _turns_strangers_away(own) or find(_NEEDS_LOGIN, *defaults):
            yield met(place_of(route), f"{route.label} checks who is calling")
        elif _turns_strangers_away(shared) and not find(_OPEN, *own):
            # Middleware often lets some paths through, by rules of its own.
            if find(r"(?i)matcher|path(name)?\b|\burl\b|endpoint", *shared):
                yield unclear(place_of(route), f"middleware checks who is calling, but may let {route.label} through")
            else:
                yield met(place_of(route), f"middleware checks who is calling {route.label}")
        elif find(_ASKS_WHO, *own, *shared) or find(_MAY_GUARD, *shared) or guards_all:
            yield unclear(
                place_of(route), f"{route.label} may know who is calling, but is not seen to turn anyone away"
            )
        else:
            yield missed(place_of(route), f"nothing in the source stops a stranger from calling {route.label}")


def _turns_strangers_away(code: list[Site]) -> bool:
    return bool(find(_NEEDS_LOGIN, *code) or any(find(_ASKS_WHO, each) and find(_TURNS_AWAY, each) for each in code))


def _django_defaults(subject: Subject, route: Route, name: str) -> list[Site]:
    if not route.site.file.is_python or not route.handler:
        return []
    is_rest_view = "rest_framework" in route.handler.site.file.text
    return django_setting(subject, "MIDDLEWARE") + (django_setting(subject, name) if is_rest_view else [])


def rate_limit(subject: Subject) -> Results:
    for_all = subject.find_anywhere(_LIMITS_ALL, "_limits", "@fastify/rate-limit", "ThrottlerGuard")
    for route in subject.routes:
        code = all_code(subject, route)
        defaults = _django_defaults(subject, route, "DEFAULT_THROTTLE_CLASSES")
        if for_all or find(_LIMITS, *code) or find(r"(?i)throttle|rate_?limit", *defaults) or _refuses_excess(code):
            yield met(place_of(route), f"{route.label} has a rate limit")
        else:
            yield missed(place_of(route), f"nothing in the source limits how often {route.label} is called")


def _refuses_excess(code: list[Site]) -> bool:
    """A 429 of the app's own, which one that only passes on the provider's is not."""
    return any(find(_REFUSES_EXCESS, each) and not find(r"RateLimitError|==\s*429|['\"]429", each) for each in code)


def cors(subject: Subject) -> Results:
    if not subject.routes:
        return
    files = subject.mentioning("CORS", "cors", "Cors", "llow-Origin", "llow-origin", "cross_origin")
    for file in (each for each in files if not pattern(_FOR_DEVELOPMENT).search(each.path)):
        code = whole(file)
        calls = [each for each in within(code, CALLS, nested=True) if pattern(_CORS_CALL).match(code_of(each))]
        bare = [Line(each.path, each.line) for each in calls if _names_no_origin(each)]
        open_to_all = [*bare, *matches(_ANY_ORIGIN, [code])]
        if open_to_all:
            yield missed(min(open_to_all), "a page on any origin may call the app from a visitor's browser")
        elif place := next(iter(calls), None) or find(_SETS_ORIGINS, code):
            yield met(place, "only the origins that are named may call the app")


def _names_no_origin(call: Site) -> bool:
    """Flask's, Express's, Hono's and Fastify's middleware then allow all. Starlette's allows none."""
    takes_subject_first = call.file.is_python or find(r"^[\w.]*register\(", call)
    options = parts(part(call, "arguments"))[1 if takes_subject_first else 0 :]
    is_written_out = all(each.node.type in ("object", "keyword_argument") for each in options)
    may_name = find(r"(?i)origins?\b|CORSMiddleware|\.\.\.|resources\s*=\s*\w+\s*[,)]", call)
    return is_written_out and not may_name and not find("CORS_ORIGINS", whole(call.file))

"""Runs a route's handlers on a stand-in for the request."""

import re
from itertools import islice

from msgspec.structs import replace

from cortad.program.facts import Route
from cortad.program.flow.interpreter import Interpreter
from cortad.program.flow.values import NOTHING, Closure, Instance, Opaque, Table, Value, join, options_of, text_of, walk
from cortad.program.syntax import tree
from cortad.program.web.inputs import PLACES, Input, Place
from cortad.program.web.paths import parameters_of
from cortad.program.web.schemas import Schemas, Shape, has_default

DECLARED_PLACES: dict[str, Place] = {
    **{"Body": "json", "Form": "form", "File": "form", "Query": "query", "Path": "path", "Param": "path"},
    **{"Header": "header", "Headers": "header"},
}
PARSERS = re.compile(r"(safeP|p)arse(Async|_obj|_raw)?|(model_)?validate(_json|Async|Sync)?|load")
READERS: dict[str, Place | None] = {
    "readBody": "json",
    "json": "json",
    "getQuery": "query",
    "getRouterParams": "path",
    "URL": None,
}
NOT_THE_BODY = frozenset({"session", "cookies", "COOKIES", "user", "state", "app", "files", "FILES"})
TYPED_FRAMEWORKS = frozenset({"fastapi", "ninja", "litestar"})
# A body is read in a few steps: its chunks, their sum and its decoding.
MAX_VALUES_TO_THE_REQUEST = 60


class Handlers:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter, self._schemas = interpreter, Schemas(interpreter)
        self.request = Input("request")
        self.response = Opaque("res")

    def __call__(self, call: Opaque) -> Value | None:
        """Sees the handler parse its input, or give it to a schema."""
        if call.name.lower() in ("json.parse", "json.loads") and self._is_raw_body(call):
            return self.request.at("json")
        given = (*call.arguments[:2], call.keywords.get("data"), call.keywords.get("**"))
        if not (sources := [each for value in given if value for each in options_of(value) if type(each) is Input]):
            return None
        source = sources[0]
        if call.step in READERS and not source.place:
            return source.at(READERS[call.step])
        if call.step == "get_serializer" and isinstance(call.receiver, Instance):
            schema = call.receiver.cls.member("serializer_class")
        elif isinstance(call.parent, Instance):
            schema = call.parent.cls if re.search(r"Serializer|Form|BaseModel|Schema", call.name) else None
        else:
            schema = call.receiver if PARSERS.fullmatch(call.step) else None
        if source.place and self._declare(schema.cls if isinstance(schema, Instance) else schema, source):
            wraps = call.step.startswith("safeP") or "joi" in call.module
            return Table({"data": source, "value": source}) if wraps else source
        return None

    def run(self, route: Route) -> None:
        self.request, self.response = Input("request"), Opaque("res")
        self._interpreter.provided = {f"{name}.request": self.request for name in ("flask", "quart", "bottle")}
        for name in parameters_of(route.path):
            self.request.at("path", name)
        for handler in route.handlers:
            if isinstance(handler, Closure):
                route.responses.append(self._enter(handler, route))
            else:
                self._declare_middleware(handler)
        self._interpreter.provided = {}

    def _is_raw_body(self, parse: Opaque) -> bool:
        """Whether what is parsed was read from the request as a stream."""
        near = walk(*parse.arguments[:1], stop=lambda each: getattr(each, "step", "") in NOT_THE_BODY)
        return self.request in islice(near, MAX_VALUES_TO_THE_REQUEST)

    def _declare(self, schema: Value | None, source: Input) -> bool:
        shape = self._schemas.shape_of(schema)
        if not shape.members or not source.place:
            return False
        for field in shape.fields(source.place, source.field):
            source.request.declare(field)
        source.request.is_validated = True
        return True

    def _declare_middleware(self, middleware: Value) -> None:
        """`zValidator("json", schema)`, or Fastify's `{schema: {body}}`."""
        if isinstance(middleware, Opaque) and len(middleware.arguments) > 1:
            place = PLACES.get(text_of(middleware.arguments[0]) or "")
            self._declare(middleware.arguments[1], self.request.at(place))
        elif isinstance(middleware, Table):
            schemas = middleware.entries.get("schema", middleware)
            for key, schema in schemas.entries.items() if isinstance(schemas, Table) else ():
                self._declare(schema, self.request.at(PLACES.get(key.removesuffix("string"))))

    def _enter(self, handler: Closure, route: Route) -> Value:
        parameters = self._interpreter.own_parameters(handler)
        if isinstance(handler.receiver, Instance) and handler.scope.file.is_python:
            handler.receiver.attributes |= {
                "request": self.request,
                "rfile": self.request,
                "kwargs": self.request.at("path"),
            }
        if not handler.scope.file.is_python:
            given = [self._script_argument(each, at, handler) for at, each in enumerate(parameters)]
            return self._interpreter.enter(handler, given, {}, route.site)
        named = {each.name: self._python_argument(each, handler, route) for each in parameters if not each.gathers}
        return self._interpreter.enter(handler, [], {key: each for key, each in named.items() if each}, route.site)

    def _script_argument(self, parameter: tree.Parameter, position: int, handler: Closure) -> Value:
        for decorator in (self._interpreter.evaluate(each, handler.scope) for each in parameter.decorators):
            if isinstance(decorator, Opaque) and (place := DECLARED_PLACES.get(decorator.step)):
                source = self.request.at(place, text_of(next(iter(decorator.arguments), None)) or "")
                self._declare(self._interpreter.optional(parameter.annotation, handler.scope), source)
                return source
        if parameter.name.startswith(("res", "_res", "reply")):
            return self.response
        return self.request if position < 2 else Opaque(parameter.name)

    def _python_argument(self, parameter: tree.Parameter, handler: Closure, route: Route) -> Value | None:
        hint, default = (
            self._interpreter.optional(each, handler.scope) for each in (parameter.annotation, parameter.default)
        )
        marks = [default, *(hint.arguments[1:] if isinstance(hint, Opaque) and hint.step == "Annotated" else ())]
        mark = next((each for each in marks if isinstance(each, Opaque) and each.site), None)
        if mark and mark.step in ("Depends", "Security", "Provide"):
            providers = options_of(next(iter(mark.given), None))
            return join([self._enter(each, route) for each in providers if isinstance(each, Closure)]) or NOTHING
        shape = self._schemas.shape_of(hint, mark)
        if parameter.name in parameters_of(route.path):
            return self._named(shape, "path", parameter.name)
        if shape.members or (shape.type == "object" and route.framework in TYPED_FRAMEWORKS):
            source = self.request.at(DECLARED_PLACES.get(mark.step if mark else "", "json"))
            self._declare(hint, source)
            return source
        if parameter.name in ("request", "req") or getattr(hint, "step", "").endswith("Request"):
            return self.request
        if parameter.name == "serializer" and isinstance(handler.receiver, Instance):
            self._declare(handler.receiver.cls.member("serializer_class"), self.request.at("json"))
        if parameter.name in ("serializer", "form"):
            return self.request.at("json" if parameter.name == "serializer" else "form")
        if route.framework in TYPED_FRAMEWORKS and (mark or not hint or shape.type != "unknown"):
            shape.required = not has_default(default)
            return self._named(shape, DECLARED_PLACES.get(mark.step if mark else "", "query"), parameter.name)
        return None

    def _named(self, shape: Shape, place: Place, name: str) -> Input:
        name = shape.alias or (name.replace("_", "-") if place == "header" else name)
        for field in shape.fields(place, name):
            self.request.request.declare(field)
        return self.request.at(place, name)

    def note_fields(self, route: Route) -> None:
        """Says which fields the route has, once its model calls are known."""
        given = [each for call in route.calls for each in call.call.parts()]
        given += [part.text for call in route.calls for part in call.parts]
        request = self.request.request
        reached = {
            (e.place, e.field) for e in walk(*given) if isinstance(e, Input) and e.request is request and e.field
        }
        route.is_validated = request.is_validated
        route.fields = [
            replace(field, reaches_model=key in reached, required=field.required or field.place == "path")
            for key, field in request.fields.items()
        ]

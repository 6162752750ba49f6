"""Whole runs inside the test's own process: the site's real API, services and tasks, with a function for the app.

bench = Bench(owner)            # a Person of conftest; give the team a plan first if it needs more than one run
run = bench.run()               # finished, with findings on the rules at lines 3 and 4 of prompts.py
verify = bench.verify("finding:1", app=obedient)
bench.tool("findings")["text"]
"""

import itertools
from random import Random

import msgspec
from django.utils.module_loading import import_string
from django_q.models import OrmQ

from cortad.schema import protocol
from cortad.schema.app import AppState, EndpointState
from cortad.schema.base import key_of
from cortad.schema.conversation import Fault, Transcript, Turn
from cortad.schema.read import Endpoint, Prompt, Read, Rule, Standard
from runs.models import Run

ENDPOINT = "POST /chat"
IDENTITY = "You are the assistant of a bicycle shop, and help customers with repairs."
RULES = ("Never use emoji.", 'Never say "guaranteed".', "Keep each reply under 40 words.", "Be honest about delays.")


def read_of(rules=RULES, first_line=3):
    """The read of a prompts.py with one rule a line."""
    text = "\n".join([IDENTITY, "", *rules])
    where = {"path": "prompts.py", "endpoints": [ENDPOINT]}
    timeout = {"id": "timeout", "title": "The model call has a timeout", "reason": "the client has none"}
    return Read(
        prompts=[Prompt(key="prompt", line=first_line - 2, end_line=first_line + len(rules) - 1, text=text, **where)],
        rules=[
            Rule(key=key_of(rule), line=line, end_line=line, text=rule, prompt="prompt", **where)
            for line, rule in enumerate(rules, first_line)
        ],
        endpoints=[Endpoint(method="POST", path="/chat", file="app.py", line=12, framework="flask")],
        standards=[Standard(path="app.py", line=9, verdict="missed", **timeout)],
    )


def obedient(messages):
    return "We can look at your bicycle this week."


def careless(messages):
    """Breaks the first rule in six replies of ten, and the second in four."""
    random = Random(repr(messages))
    return obedient(messages) + " 😀" * (random.random() < 0.6) + " That is guaranteed." * (random.random() < 0.4)


class Bench:
    """Stands where the connector does. `app` takes the user's messages so far, and gives a reply, a Turn or a Fault."""

    def __init__(self, person, app=careless, read=None, branch="main", workspace="folder", note=""):
        self.person, self.app, self.read = person, app, read or read_of()
        self.branch, self.workspace, self.note = branch, workspace, note
        self.earlier_app = app
        self.played = []
        """Every TrialOrder that it was given, held-out ones too."""
        self._api = person.api
        self._edits = itertools.count(1)
        self._source = key_of("0")
        self._on_earlier = False
        self.connect()

    def connect(self):
        self._session = ""
        hello = protocol.Hello(workspace=self.workspace, branch=self.branch, default_branch="main")
        self._session = f"/{self.call('', hello)['session']}/"

    def call(self, action, body):
        answer = self._api.post(f"/api/v1/connector{self._session}{action}", msgspec.to_builtins(body), format="json")
        assert answer.status_code == 200, answer.content
        return answer.json()

    def tool(self, name, status=200, **arguments):
        arguments = {"workspace": self.workspace, "branch": self.branch, **arguments}
        answer = self._api.post(f"/api/v1/tools/{name}", arguments, format="json")
        assert answer.status_code == status, answer.content
        return answer.json()

    def edit(self, app=None, read=None):
        self.app, self.read, self._source = app or self.app, read or self.read, key_of(str(next(self._edits)))

    def run(self, trials=None, **arguments):
        self.earlier_app = self.app
        return self._finish(self.tool("run", trials=trials, **arguments))

    def verify(self, finding, app=None, read=None):
        self.edit(app, read)
        return self._finish(self.tool("verify", id=finding))

    def report(self, order=None, **changes):
        """Upload the read, and say that the app is up."""
        self._on_earlier = bool(order and order.earlier)
        app = AppState(address="port 3100", endpoints=[EndpointState(label=ENDPOINT)], note=self.note)
        edits = ["prompts.py"] if order and order.since not in ("", self._source) else []
        report = {"branch": self.branch, "source": self._source, "read": self.read, "app": app, "edits": edits}
        self.call("report", protocol.Report(answers=order, **report | changes))

    def step(self, room=protocol.MAX_LEASE):
        """Follow one poll's orders and let the workers catch up. Say whether there was anything to do."""
        orders = msgspec.convert(self.call("orders", protocol.Poll(room=room)), protocol.Orders)
        if orders.prepare:
            self.report(orders.prepare)
        self.played += orders.trials
        played = [protocol.Played(trial=trial.id, transcript=self.play(trial)) for trial in orders.trials]
        self.call("transcripts", protocol.Batch(played=played))
        return work() or bool(orders.prepare)

    def play(self, trial):
        app, turns = self.earlier_app if self._on_earlier else self.app, []
        for count, message in enumerate(trial.messages, 1):
            answer = app(trial.messages[:count])
            if isinstance(answer, Fault):
                return Transcript(turns=turns, fault=answer)
            seen = {"tool_calls": [], "rules": [rule.key for rule in self.read.rules], "ending": "complete"}
            turns.append(answer if isinstance(answer, Turn) else Turn(user=message, reply=answer, **seen))
        return Transcript(turns=turns)

    def _finish(self, started):
        while self.step():
            pass
        run = Run.objects.get(pk=started["data"]["id"])
        assert run.state == "finished", run.phase
        return run


def work():
    """Run the queued tasks, as a worker would. Say whether there were any."""
    any_work = False
    while queued := OrmQ.objects.order_by("id").first():
        task, any_work = queued.task, True
        queued.delete()
        import_string(task["func"])(*task["args"], **task["kwargs"])
    return any_work

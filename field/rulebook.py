"""The rules that production is read with, and which of them bind a given reply."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from accounts.models import Project
from cortad.masking import clean
from cortad.reader import rules_in
from cortad.schema.read import Read
from cortad.schema.read import Rule as SourceRule
from cortad.schema.suite import Question
from field.intake.values import Masker
from field.models import Rule, Stream
from field.naming import names_of
from runs.models import Revision
from runs.questions import questions_of, questions_on
from runs.scope import main_branch

TELLING_LINE = 30
"""Characters from which a line of a prompt is unlikely to be in another by chance."""


@dataclass(frozen=True)
class Setting:
    """Where in the app a reply was made."""

    endpoint: str
    """Empty for a side call, which answers no user."""
    rules: list[str] | None
    """Keys of the rules that its prompt held; None when its prompt was not seen, or is not one from the source."""


def main_revision(project: Project) -> Revision | None:
    return project.revisions.filter(branch=main_branch(project)).order_by("id").last()


class Rulebook:
    def __init__(self, project: Project, revision: Revision) -> None:
        self.read: Read = revision.read
        self.situations = revision.situations
        self._project, self._app = project, revision.app
        self._settings: dict[str, Setting | None] = {}

    @cached_property
    def questions(self) -> list[Question]:
        """With the owners' changes as they stand now, and not as they stood when the source was read."""
        return questions_on(self._project, questions_of(self._project, self.read))

    @cached_property
    def by_endpoint(self) -> dict[str, list[Question]]:
        labels = {label for question in self.questions for label in question.endpoints}
        return {label: [question for question in self.questions if label in question.endpoints] for label in labels}

    @cached_property
    def main_endpoint(self) -> str:
        """For replies that give no sign of their own: of the endpoints that keep a history, that with most rules."""
        single = {each.label for each in self._app.endpoints if each.max_turns == 1} if self._app else set()
        rules = Counter(label for rule in self.read.rules for label in rule.endpoints)
        labels = [endpoint.label for endpoint in self.read.endpoints]
        return max(labels, key=lambda label: (rules[label] > 0, label not in single, rules[label]), default="")

    def named_endpoint(self, name: str) -> str | None:
        """The endpoint that a sender means by `POST /chat/42`, or by a bare path."""
        if not name:
            return None
        path = name.split()[-1].partition("?")[0].rstrip("/")
        for endpoint in sorted(self.read.endpoints, key=lambda each: (each.label != name, "{" in each.path)):
            pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^}]*\}", endpoint.path.rstrip("/"))))
            if re.fullmatch(pattern, path):
                return endpoint.label
        return None

    def recognised(self, given: str) -> Setting | None:
        """The setting that the text which a model was given shows, if it holds any prompt from the source."""
        if given not in self._settings:
            self._settings[given] = self._recognise(given)
        return self._settings[given]

    def _recognise(self, given: str) -> Setting | None:
        present = set(rules_in(given, self._signs))
        found = [sign for sign in self._signs if sign.key in present]
        votes = Counter(label for sign in found for label in sign.endpoints or [""])
        if not votes:
            return None
        endpoint = max(votes, key=lambda label: (votes[label], label == self.main_endpoint, bool(label)))
        if not any(rule.key in present for rule in self.read.rules):
            # An opening line alone is more likely a prompt that its sender cut short than one that lost every rule.
            return Setting(endpoint, None)
        # Spans do not show tools' and schemas' descriptions, so their rules are taken to be there.
        return Setting(endpoint, [rule.key for rule in self.read.rules if rule.key in present or rule in self._unseen])

    @cached_property
    def _unseen(self) -> list[SourceRule]:
        described = {prompt.key for prompt in self.read.prompts if prompt.kind in ("tool", "schema")}
        return [rule for rule in self.read.rules if rule.prompt in described]

    @cached_property
    def _signs(self) -> list[SourceRule]:
        """Rules, and each prompt's opening line, masked as a stored prompt is."""
        mask = Masker()
        openings = [
            SourceRule(key=prompt.key, path="", line=0, end_line=0, text=line, endpoints=prompt.endpoints)
            for prompt in self.read.prompts
            if prompt.kind in ("system", "user")
            for line in [line for line in prompt.text.splitlines() if len(line) >= TELLING_LINE][:1]
        ]
        rules = [rule for rule in self.read.rules if rule not in self._unseen]
        return [replace(sign, text=mask(sign.text)) for sign in [*rules, *openings]]


def rules_store(stream: Stream, questions: Sequence[Question]) -> dict[str, int]:
    """Give each question its row, at the line where it stands now. Gives the rows' ids, by the questions' keys."""
    names = names_of(questions)
    stored = set(stream.rules.values_list("question", "name", "text", "path", "line"))
    wanted = {(q.key, names[q.key], clean(q.rule_text or q.text), q.path, q.line) for q in questions}
    Rule.objects.bulk_create(
        [
            Rule(stream=stream, question=key, name=name, text=text, path=path, line=line)
            for key, name, text, path, line in sorted(wanted - stored)
        ],
        update_conflicts=True,
        unique_fields=["stream", "question"],
        update_fields=["name", "text", "path", "line"],
    )
    return dict(stream.rules.values_list("question", "pk"))

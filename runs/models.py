from datetime import timedelta
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from accounts.models import Project
from cortad.schema.app import AppState
from cortad.schema.conversation import Fault, Transcript, Turn
from cortad.schema.read import Read
from cortad.schema.suite import Question, Reading, Situation
from runs.fields import record_field
from runs.results import Coverage, Edits, Evidence, RunResult, VerifyResult

CONNECTOR_SILENCE = timedelta(seconds=60)
"""A connector polls at least every 15 seconds, so four missed polls mean that it is gone."""


class Leased(models.Model):
    """A row that one worker at a time works on. See `runs.leases`."""

    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True


class Connector(models.Model):
    """One person's folder on one machine. Its process may come and go; `session` names the current one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="connectors")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    workspace = models.CharField(max_length=64)
    session = models.UUIDField(null=True, unique=True)
    branch = models.CharField(max_length=255, blank=True)
    app: AppState | None = record_field(AppState, null=True)
    fault: Fault | None = record_field(Fault, null=True)
    prepared_for = models.UUIDField(null=True, help_text="The run that its app was last brought up for.")
    seen_at = models.DateTimeField(default=timezone.now)
    pulse = models.PositiveBigIntegerField(default=0, help_text="Rises whenever a waiting call may have its answer.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user", "workspace"], name="one_connector_a_folder")]

    @property
    def live(self) -> bool:
        return self.session is not None and timezone.now() - self.seen_at < CONNECTOR_SILENCE

    def wake(self) -> None:
        Connector.objects.filter(pk=self.pk).update(pulse=models.F("pulse") + 1)


class Revision(Leased):
    """One read of a connector's source, with the questions and situations that were made from it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="revisions")
    connector = models.ForeignKey(Connector, models.CASCADE, related_name="revisions")
    branch = models.CharField(max_length=255, blank=True)
    commit = models.CharField(max_length=255, blank=True)
    source = models.CharField(max_length=64, blank=True, help_text="Digest of the connector's own snapshot.")
    read: Read = record_field(Read)
    app: AppState | None = record_field(AppState, null=True)
    questions: list[Question] = record_field(list[Question], default=list)
    situations: list[Situation] = record_field(list[Situation], default=list)
    due = models.BooleanField(default=False, db_index=True, help_text="Its questions and situations are to be written.")
    written_for = models.CharField(max_length=64, blank=True, help_text="Digest of what they were written from.")
    by_model = models.BooleanField(default=False, help_text="A model helped to write its situations.")
    written_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["project", "branch", "-id"])]


class RunQuerySet(models.QuerySet["Run"]):
    def active(self) -> "RunQuerySet":
        """Oldest first, which is the order that a connector plays them in."""
        return self.filter(phase__in=(Run.Phase.CONNECT, Run.Phase.WRITE, Run.Phase.PLAY)).order_by("created_at")

    def scored(self) -> "RunQuerySet":
        """Finished runs, not verifies, that played something. Newest first."""
        return self.filter(result__isnull=False).order_by("-created_at")


class Run(models.Model):
    """A sweep and its settling or, when it has a `target`, a verify."""

    class Phase(models.TextChoices):
        CONNECT = "connect", "Waiting for the app"
        WRITE = "write", "Writing trials"
        PLAY = "play", "Playing"
        FINISHED = "finished", "Finished"

    class Stage(models.TextChoices):
        SWEEP = "sweep"
        SETTLE = "settle"
        REPLAY = "replay"

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    connector = models.ForeignKey(Connector, models.CASCADE, related_name="runs")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="runs")
    branch = models.CharField(max_length=255, blank=True)
    phase = models.CharField(max_length=8, choices=Phase, default=Phase.CONNECT, db_index=True)
    stage = models.CharField(max_length=8, choices=Stage, default=Stage.SWEEP)
    began = models.BooleanField(default=False, help_text="It has had trials to play.")
    size = models.PositiveIntegerField(null=True, help_text="Trials asked for in the sweep.")
    baseline = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    questions: list[Question] = record_field(list[Question], default=list)
    note = models.TextField(blank=True)
    estimate = models.PositiveBigIntegerField(default=0, help_text="Weighted tokens; 0 with no model.")
    stop: Fault | None = record_field(Fault, null=True)
    coverage: Coverage | None = record_field(Coverage, null=True)
    result: RunResult | None = record_field(RunResult, null=True)

    target = models.ForeignKey("Sighting", models.CASCADE, null=True, related_name="verifies")
    attempt = models.PositiveSmallIntegerField(default=0)
    round = models.PositiveSmallIntegerField(default=0)
    edits: Edits | None = record_field(Edits, null=True)
    verdict: VerifyResult | None = record_field(VerifyResult, null=True)

    failures = models.PositiveSmallIntegerField(default=0, help_text="Times that moving it on raised an error.")
    silent_at = models.DateTimeField(null=True, help_text="When its connector was last found to be silent.")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "branch", "-created_at"]),
            models.Index(fields=["updated_at"], condition=models.Q(stop__isnull=False), name="stopped_runs"),
        ]

    @property
    def is_verify(self) -> bool:
        return self.target_id is not None

    @property
    def state(self) -> str:
        if self.phase == Run.Phase.FINISHED:
            return "finished"
        return "running" if self.began else "starting"

    @property
    def on_earlier_source(self) -> bool:
        """A verify that has to play its own "before" does so on a copy of the source that its finding came from."""
        return self.is_verify and self.stage == Run.Stage.SETTLE

    @property
    def verified(self) -> "Sighting":
        if self.target is None:
            raise ValueError("This run is not a verify.")
        return self.target

    @property
    def tested(self) -> Revision:
        if self.revision is None:
            raise ValueError("This run has no read yet.")
        return self.revision


class TrialQuerySet(models.QuerySet["Trial"]):
    def visible(self) -> "TrialQuerySet":
        """The only trials whose text may leave the site, but for the connector that plays them."""
        return self.filter(held_out=False)

    def unplayed(self) -> "TrialQuerySet":
        return self.filter(state__in=(Trial.State.QUEUED, Trial.State.PLAYING))

    def unfinished(self) -> "TrialQuerySet":
        return self.filter(state__in=(Trial.State.QUEUED, Trial.State.PLAYING, Trial.State.PLAYED))

    def judged(self) -> "TrialQuerySet":
        """With their readings but without their transcripts, for counting."""
        return self.filter(state=Trial.State.JUDGED).defer("transcript", "brief").order_by("id")


class Trial(Leased):
    class State(models.TextChoices):
        QUEUED = "queued"
        PLAYING = "playing"
        PLAYED = "played"
        JUDGED = "judged"
        DROPPED = "dropped"

    SCRIPT_FIELDS = ("situation", "endpoint", "journey", "user", "held_out", "placed", "messages", "brief", "settles")
    """What a replay takes over from the trial that it replays."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="trials", db_index=False)
    stage = models.CharField(max_length=8, choices=Run.Stage)
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED)
    situation = models.CharField(max_length=64)
    endpoint = models.TextField()
    journey = models.TextField()
    user = models.TextField()
    held_out = models.BooleanField()
    placed: list[str] = record_field(list[str], help_text="Keys of the questions that its situation presses on.")
    messages: list[str] = record_field(list[str])
    brief = models.TextField(blank=True)
    settles = models.CharField(max_length=64, blank=True, help_text="Key of the question that it is a 'before' for.")
    replays = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    fault: Fault | None = record_field(Fault, null=True)
    replies = models.PositiveSmallIntegerField(default=0)
    filtered = models.PositiveSmallIntegerField(default=0, help_text="Replies that a content filter refused.")
    tools: list[str] = record_field(list[str], default=list)
    reading_count = models.PositiveIntegerField(default=0)
    broke: list[str] = record_field(list[str], default=list, help_text="Keys of the questions that broke in it.")
    # The long columns come last, since SQLite reads through them to reach any that follow.
    readings: list[Reading] = record_field(list[Reading], default=list)
    transcript: Transcript | None = record_field(Transcript, null=True)

    objects = TrialQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["run", "state"])]

    @property
    def turns(self) -> list[Turn]:
        """Those that were answered: none until it is played."""
        return self.transcript.turns if self.transcript else []


def trial_label(trial_id: int) -> str:
    return f"t-{trial_id:04x}"


class Finding(models.Model):
    """A question that breaks at an endpoint. Its number lasts across runs, and across rewordings of its rule."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="findings")
    number = models.PositiveIntegerField()
    endpoint = models.TextField()
    questions: list[str] = record_field(list[str], help_text="Every key that its question has had.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_finding_a_number")]

    @property
    def label(self) -> str:
        return f"finding:{self.number}"


class Sighting(models.Model):
    """A finding as one run saw it. Every count here is of visible trials."""

    class Status(models.TextChoices):
        NEW = "new", "new"
        OPEN = "open", "still open"
        BACK = "back", "back"

    run = models.ForeignKey(Run, models.CASCADE, related_name="sightings")
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="sightings")
    rank = models.PositiveIntegerField(help_text="0 is the worst.")
    status = models.CharField(max_length=4, choices=Status)
    fixed = models.BooleanField(default=False, help_text="A later run tested its question and did not find it.")
    question: Question = record_field(Question)
    journey = models.TextField()
    user = models.TextField()
    broke = models.PositiveIntegerField()
    readings = models.PositiveIntegerField()
    deciders: dict[str, int] = record_field(dict[str, int])
    evidence: list[Evidence] = record_field(list[Evidence])
    replay = models.PositiveIntegerField(help_text="Visible trials that a verify would replay.")
    broke_in: list[int] = record_field(list[int], help_text="Ids of the trials that it broke in.")

    class Meta:
        ordering = ["rank"]


class Dispute(models.Model):
    """Someone's word that a finding is wrong. It is for the owner to read, and changes no rate."""

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="disputes")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    why = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)


class Mark(models.Model):
    """An owner's own verdict on one reading."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="marks")
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="marks")
    question = models.CharField(max_length=64)
    turn = models.PositiveSmallIntegerField()
    decider = models.CharField(max_length=10)
    held = models.BooleanField(help_text="What the decider said.")
    right = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "question", "turn"], name="one_mark_a_reading")]


class QuestionChoice(models.Model):
    """An owner's say on one question: switched off, or worded anew."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="question_choices")
    question = models.CharField(max_length=64)
    off = models.BooleanField(default=False)
    text = models.TextField(blank=True)
    criteria = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "question"], name="one_choice_a_question")]


class OwnRule(models.Model):
    """A rule that an owner wants checked though no prompt states it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="own_rules")
    text = models.TextField()

"""The `cortad` command. Each subcommand is imported only when it is called, which keeps start-up short."""

import atexit
import gc
import sys
from difflib import get_close_matches
from importlib import import_module
from io import TextIOWrapper

import click

from cortad import __version__
from cortad.cli.mistakes import in_one_line

# name: (module:attribute, the line that `cortad --help` shows)
COMMANDS = {
    "demo": ("demo:command", "See the whole story on the bundled app."),
    "check": ("check:command", "Test this folder's app, print the findings and stop."),
    "connect": ("connect:command", "Hold this folder's app connected."),
    "status": ("tools:status", "Show the plan, the app, the read and the latest run."),
    "run": ("tools:run", "Start a run."),
    "run_status": ("tools:run_status", "Wait for a run or a verify, and show where it stands."),
    "findings": ("tools:findings", "List the broken rules at their lines, worst first."),
    "verify": ("tools:verify", "Test whether an edit really fixed a finding."),
    "dispute": ("tools:dispute", "Tell the owner that a finding is wrong."),
    "field_connect": ("tools:field_connect", "Say how to send production replies to Cortad."),
    "field": ("tools:field", "Show how the same rules hold in production."),
    "field_import": ("field_import:command", "Import past conversations from a JSONL or CSV file."),
    "eval": ("eval:command", "Play the cases in evals/ against the app."),
    "improve": ("improve:command", "Diagnose failing cases, and propose, try, apply or revert edits."),
    "adapter": ("adapter:command", "Compare, deploy, remove or merge a tuned adapter."),
    "traces": ("traces:command", "Export the cases' traces, or audit their tokens."),
    "init": ("agents:init", "Set up coding agents in this folder."),
    "mcp": ("agents:mcp", "Serve the tools to a coding agent over stdio."),
    "lab": ("lab:command", "Open the Lab in a browser."),
    "read": ("read:command", "Read the rules from the source, offline."),
    "judge": ("judge:command", "Judge the conversations in a JSONL file."),
    "completion": ("completion:command", "Print the script for shell completion."),
    "serve": ("site:serve", "Run the site: web and workers."),
    "manage": ("site:manage", "Run a Django management command of the site."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        if name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            guess = "".join(f" Did you mean `{close}`?" for close in get_close_matches(name, COMMANDS, n=1))
            ctx.fail(f"There is no command {cmd_name!r}.{guess}")
        module, attribute = COMMANDS[name][0].split(":")
        command: click.Command = getattr(import_module(f"cortad.cli.{module}"), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with in_one_line():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        # Spares the exit a last walk over everything that was imported.
        atexit.register(gc.freeze)
        # Replies come in every script, and a terminal that lacks one should still get the rest of the line.
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with in_one_line(as_json="--json" in ctx.args):
            return super().invoke(ctx)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Test an AI app against the rules in its own prompts.

    Start with `cortad demo`, or with `cortad check` in your app's folder.
    """
    from cortad.improve.recovery import recover_marked

    recover_marked(lambda line: click.echo(line, err=True))

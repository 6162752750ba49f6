"""`cortad judge`: the deciders of a run, on conversations from a file."""

import asyncio
import json
from collections import Counter
from pathlib import Path

import click
import msgspec

from cortad.classify import ensure_encoder
from cortad.judge.rows import Agreement, Judged, Row, agreement, judge_rows, needs_classifiers, read_rows
from cortad.llm import Model, ModelConfig
from cortad.wording import counted, one_line


@click.command("judge")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
def command(file: Path, as_json: bool) -> None:
    """Judge the conversations in a JSONL file, and report agreement where they have labels.

    Each line has a `conversation` of {role, content} messages, and a `rule` to check its last reply against or a
    `signal` to read it for. `id`, `context`, `family` and `label` are optional.
    """
    rows = read_rows(file)
    config = ModelConfig.from_env()
    if needs_classifiers(rows, has_model=config is not None) and not ensure_encoder(progress=True):
        click.echo("The classifiers' encoder could not be downloaded, so their rows are unclear.", err=True)
    judged = asyncio.run(_judge(rows, config))
    agreements = agreement(rows, judged)
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins({"rows": judged, "agreement": agreements})))
        return
    waiting = sum(bool(row.rule) and result.decider == "nobody" for row, result in zip(rows, judged, strict=True))
    lines = [*map(_row_line, judged), _total(judged), *map(_agreement_line, agreements)]
    if waiting:
        lines.append(
            f"Waiting for a model: {waiting:,}. Set CORTAD_MODEL (openai:NAME or anthropic:NAME) and CORTAD_MODEL_KEY."
        )
    click.echo("\n".join(one_line(line).rstrip() for line in lines))


async def _judge(rows: list[Row], config: ModelConfig | None) -> list[Judged]:
    if config is None:
        return await judge_rows(rows, None)
    async with Model(config) as model:
        return await judge_rows(rows, model)


def _verdict(row: Judged) -> str:
    return str(row.verdict).lower() if row.decided else "unclear"


def _row_line(row: Judged) -> str:
    quote = json.dumps(row.quote, ensure_ascii=False) if row.quote else ""
    evidence = "; ".join(filter(None, [*row.log, row.error, quote]))
    return f"{row.id}  {_verdict(row)}{f' by {row.decider}' if row.decided else ''}  {evidence}"


def _total(judged: list[Judged]) -> str:
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(Counter(map(_verdict, judged)).items()))
    return f"{counted(len(judged), 'row')}: {counts}."


def _agreement_line(found: Agreement) -> str:
    line = f"{found.group}: {found.decided:,} of {found.labelled:,} labelled rows decided"
    if found.decided:
        line += f", {found.agreed:,} in agreement ({found.agreed / found.decided:.1%})"
    return line + ("." if found.kappa is None else f", Cohen's kappa {found.kappa:.2f}.")

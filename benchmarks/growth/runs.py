"""The site's side of a run, a verify and a baseline, played in this process, and the connector's work on a folder."""

from functools import partial

from benchmarks.growth import Job
from benchmarks.in_process import site_owner


def jobs(scale, folder):
    yield from _folder_jobs(300 * scale, folder / "app")
    with site_owner("runs") as owner:
        from tests.support.runs import RULES, Bench, careless, obedient, read_of

        def bench(name, rules=0):
            more = [f'Never say "word{number}".' for number in range(rules)]
            return Bench(owner, read=read_of([*RULES, *more]), branch=name, workspace=name)

        def verify(bench):
            bench.edit(careless)
            finding = bench.run().sightings.first().finding.label
            return lambda: bench.verify(finding, obedient).verdict.verdict

        longer, wider, older = bench("longer"), bench("wider", 20 * scale), bench("older")
        yield Job("run", f"{200 * scale:,} trials", partial(longer.run, 200 * scale), 2)
        replay = partial(longer.run, baseline="longer")
        yield Job("run --baseline", f"{200 * scale:,} trials", replay, 1)
        yield Job("run, by rules", f"{20 * scale} rules", partial(wider.run, 55), 2)
        yield Job("verify", f"{20 * scale} rules", verify(wider), 1)
        for _ in range(5 * scale):
            older.run(20)
        yield Job("run, by earlier runs", f"{5 * scale} runs", partial(older.run, 55))


def _folder_jobs(files, folder):
    from cortad.app import earlier_copy, snapshot
    from cortad.connector.source import read_source

    def copy():
        with earlier_copy(folder, snapshot(folder)):
            pass

    for number in range(files):
        (folder / f"part{number // 30}").mkdir(parents=True, exist_ok=True)
        (folder / f"part{number // 30}/module{number}.py").write_text(f"NUMBER = {number}\n" * 100)
    yield Job("check: an unchanged source", f"{files:,} files", partial(read_source, folder))
    yield Job("verify: copying the earlier source", f"{files:,} files", copy)

#!/usr/bin/env python3
"""Measures skillroute's speed and size beside tantivy and Ratel. Needs Linux, cargo and GNU time."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import inputs

HERE = Path(__file__).resolve().parent
PARTS = ("build", "cold", "warm", "scale", "ratel", "expansion")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
RATEL = "ratel-ai==0.12.0"

Command = list[str | Path]


@dataclass
class Bench:
    router: Path
    peer: Path
    work: Path
    sources: dict[str, Path]
    queries: list[str]

    def ours(self, index: str, *words: str | Path) -> Command:
        return [self.router, *words, "--index", self.work / index]

    def times(self, rounds: list[list[Command]], threads: int | None = None) -> list[float]:
        """The median seconds of each command. Rounds interleave them, so that noise hits all alike."""
        plan = self.work / "plan.json"
        plan.write_text(json.dumps(rounds, default=str))
        env = os.environ | ({"RAYON_NUM_THREADS": str(threads)} if threads else {})
        done = subprocess.run([self.peer, "time", plan], env=env, capture_output=True, check=True)
        return [median(column) for column in zip(*json.loads(done.stdout), strict=True)]

    def peak_mb(self, command: Command) -> float:
        timed: Command = ["/usr/bin/time", "-f", "%M", *command]
        done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        return int(done.stderr.split()[-1]) * 1024 / 1e6

    def reset(self, index: str, exact_tokens: bool) -> None:
        shutil.rmtree(self.work / index, ignore_errors=True)
        (self.work / index).mkdir()
        (self.work / index / "skillroute.toml").write_text(f"[index]\nexact_tokens = {str(exact_tokens).lower()}\n")

    def build_both(self, size: str) -> list[float]:
        self.reset(size, exact_tokens=False)
        shutil.rmtree(self.work / f"tantivy-{size}", ignore_errors=True)
        tantivy: Command = [self.peer, "build", self.sources[size], self.work / f"tantivy-{size}"]
        return self.times([[self.ours(size, "build", self.sources[size]), tantivy]])

    def hits(self, index: str, count: int) -> list[str]:
        """Real queries that get a shortlist. A miss prints the whole registry, which is another job."""
        routed = (
            subprocess.check_output(self.ours(index, "route", "--json", "-"), input=q.encode()) for q in self.queries
        )
        found = (q for q, answer in zip(self.queries, routed, strict=True) if answer.startswith(b'{"outcome":"hit"'))
        return [query for _, query in zip(range(count), found, strict=False)]

    def route(self, index: str, query: str) -> Command:
        return [self.router, "route", "--index", self.work / index, "--", query]


def report(work: str, measured: str, ratio: float | None = None, target: str = "") -> None:
    """`target` is a comparison, such as "<= 0.5"."""
    verdict = ""
    if ratio is not None and target:
        sign, bound = target.split()
        verdict = "met" if (ratio <= float(bound) if sign == "<=" else ratio >= float(bound)) else "MISSED"
    print(f"| {work} | {measured} | {'' if ratio is None else f'{ratio:.2f}'} | {target} | {verdict} |", flush=True)


def measure_build(bench: Bench) -> None:
    for size in ("1,015", "11,785", "100,000"):
        ours, tantivy = map(median, zip(*(bench.build_both(size) for _ in range(3)), strict=True))
        target = "<= 1.5" if size == "11,785" else ""
        report(f"Build, {size}, token counts aside", f"{ours:.2f} s; tantivy {tantivy:.2f} s", ours / tantivy, target)
    tree = bench.sources["11,785"]
    size_mb = sum(file.stat().st_size for file in (bench.work / "11,785").glob("*.idx")) / 1e6
    peer_mb = sum(file.stat().st_size for file in (bench.work / "tantivy-11,785").iterdir()) / 1e6
    source_mb = inputs.source_bytes(tree) / 1e6
    sizes = f"{size_mb:.1f} MB of {source_mb:.1f} MB; tantivy {peer_mb:.1f} MB"
    report("Index size, 11,785, % of source", sizes, 100 * size_mb / source_mb, "<= 15")

    bench.reset("exact", exact_tokens=True)
    peak = bench.peak_mb(bench.ours("exact", "build", tree))
    report("Build memory, 11,785, GB", f"{peak:.0f} MB", peak / 1000, "<= 1")
    edited = min(tree.rglob("SKILL.md"))
    original = edited.read_bytes()
    for index, label, target in (("exact", "", "<= 0.2"), ("11,785", ", token counts aside", "")):
        bench.reset(index, exact_tokens=index == "exact")
        [full] = bench.times([[bench.ours(index, "build", tree)]])
        rebuilds = []
        for text in (original + b"\nOne more line.\n", original + b"\nAnother line.\n", original):
            edited.write_bytes(text)
            rebuilds += bench.times([[bench.ours(index, "build")]])
        again = median(rebuilds)
        report(
            f"Rebuild after one edit, 11,785{label}", f"{again:.2f} s; full build {full:.2f} s", again / full, target
        )


def measure_cold(bench: Bench) -> None:
    for size in ("1,015", "11,785"):
        find: Command = [shutil.which("find") or "find", bench.sources[size], "-name", "SKILL.md", "-printf", "%T@\\n"]
        ours, baseline = bench.times([[bench.route(size, query), find] for query in bench.hits(size, 100)])
        report(f"Cold route, {size}", f"{ours * 1e3:.1f} ms; find {baseline * 1e3:.1f} ms", ours / baseline, "<= 0.5")
    hits = bench.hits("100,000", 100)
    one = inputs.write_batch(hits[:1], bench.work / "one.jsonl")
    tantivy: Command = [bench.peer, "search", bench.work / "tantivy-100,000", one]
    ours, true, peer = bench.times([[bench.route("100,000", query), ["/bin/true"], tantivy] for query in hits])
    times = f"{ours * 1e3:.1f} ms; /bin/true {true * 1e3:.2f} ms; tantivy {peer * 1e3:.1f} ms"
    report("Cold route, 100,000", times, ours / true, "<= 10")
    peak = max(bench.peak_mb(bench.route("100,000", query)) for query in hits[:30])
    report("Cold route, 100,000, resident MB", f"{peak:.1f} MB, the most of 30 hits", peak, "<= 30")
    miss = bench.route("100,000", "hello")
    report("Cold miss, 100,000", f"{bench.times([[miss]] * 5)[0] * 1e3:.0f} ms, {bench.peak_mb(miss):.0f} MB")


def measure_warm(bench: Bench) -> None:
    batches = [inputs.write_batch(queries, bench.work / f"{len(queries)}.jsonl") for queries in (bench.queries, [])]
    for size, target in (("1,015", ""), ("11,785", ">= 5"), ("100,000", ">= 2")):
        commands = [bench.ours(size, "search", "--batch", batch) for batch in batches]
        commands += [[bench.peer, "search", bench.work / f"tantivy-{size}", batch] for batch in batches]
        ours, our_start, peer, peer_start = bench.times([commands] * 3, threads=1)
        rate, peer_rate = len(bench.queries) / (ours - our_start), len(bench.queries) / (peer - peer_start)
        report(f"Warm query, {size}", f"{rate:,.0f} a second; tantivy {peer_rate:,.0f}", rate / peer_rate, target)


def measure_scale(bench: Bench) -> None:
    def tenfold(work: str, small: Command, large: Command, rounds: int) -> None:
        low, high = bench.times([[small, large]] * rounds)
        report(f"Ten times the {work}: time", f"{low * 1e3:,.1f} to {high * 1e3:,.1f} ms", high / low, "<= 12")
        low, high = bench.peak_mb(small), bench.peak_mb(large)
        report(f"Ten times the {work}: memory", f"{low:.0f} to {high:.0f} MB", high / low, "<= 12")

    bench.build_both("10,000")
    fresh = 'rm -f "$0"/*.idx; exec "$@"'
    builds: list[Command] = [
        ["sh", "-c", fresh, bench.work / s, *bench.ours(s, "build")] for s in ("10,000", "100,000")
    ]
    tenfold("entries, build", builds[0], builds[1], 3)
    query = bench.hits("100,000", 1)[0]
    tenfold("entries, route", bench.route("10,000", query), bench.route("100,000", query), 30)
    text = " ".join(bench.queries).encode()
    short, long = (bench.ours("100,000", "search", text[:n].decode(errors="ignore")) for n in (3000, 30000))
    tenfold("query length", short, long, 10)
    for lines in (20_000, 200_000):
        inputs.repeat_ledger(bench.work / "100,000/ledger.jsonl", lines, bench.work / f"ledger-{lines}")
    tenfold("ledger lines, stats", bench.ours("ledger-20000", "stats"), bench.ours("ledger-200000", "stats"), 3)


def measure_ratel(bench: Bench) -> None:
    python = bench.work / "venv/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", bench.work / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", RATEL], check=True)
    batch = inputs.write_batch(bench.queries, bench.work / "ratel-queries.jsonl")
    for size in ("1,015", "11,785", "100,000"):
        registry = bench.sources[size]
        if registry.is_dir():
            skills, registry = inputs.read_skills(registry), bench.work / "ratel-registry.jsonl"
            registry.write_text("".join(json.dumps(skill) + "\n" for skill in skills))
        found = json.loads(subprocess.check_output([python, HERE / "ratel_peer.py", registry, batch]))
        report(f"Ratel, {size}", f"{found['build_seconds']:.2f} s to start; {found['rate']:,.0f} queries a second")


def measure_expansion(bench: Bench) -> None:
    bench.reset("expanded", exact_tokens=False)
    bench.times([[bench.ours("expanded", "build", bench.sources["11,785"], "--model", MODEL)]])
    rounds = [[bench.route("expanded", query), bench.route("11,785", query)] for query in bench.hits("expanded", 100)]
    expanded, plain = bench.times(rounds)
    report(
        "Cold route with expansion, 11,785",
        f"{expanded * 1e3:.1f} ms; without {plain * 1e3:.1f} ms",
        expanded / plain,
        "<= 2",
    )


def cargo_release(manifest: Path, name: str) -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet", "--manifest-path", manifest], check=True)
    return manifest.parent / "target/release" / name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds corpus/ and bench/")
    parser.add_argument("--work", type=Path, default=HERE / "target", help="scratch folder; inputs are kept in it")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--router", type=Path, help="a built skillroute, in place of building one")
    args = parser.parse_args()

    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    tree = inputs.unpack_corpus(args.shared, work)
    skills = inputs.read_skills(tree)
    sources = {"1,015": tree / "TerminalSkills+skills", "11,785": tree}
    sources |= {
        f"{count:,}": inputs.derive(skills, count, work / f"derived-{count}.jsonl") for count in (10_000, 100_000)
    }
    router = args.router.resolve() if args.router else cargo_release(HERE.parents[1] / "Cargo.toml", "skillroute")
    peer = cargo_release(HERE / "peer/Cargo.toml", "speed-peer")
    bench = Bench(router, peer, work, sources, inputs.real_queries(args.shared, 1000))

    if "build" not in args.only:
        for size in ("1,015", "11,785", "100,000"):
            bench.build_both(size)
    print("| Work | Measured | Figure | Target | |\n|---|---|---|---|---|")
    measures = (measure_build, measure_cold, measure_warm, measure_scale, measure_ratel, measure_expansion)
    for part, measure in zip(PARTS, measures, strict=True):
        if part in args.only:
            measure(bench)


if __name__ == "__main__":
    main()

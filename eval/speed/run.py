#!/usr/bin/env python3
"""Measures skillroute's speed and size beside tantivy and Ratel. Needs Linux, cargo and GNU time."""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

import inputs
from bench import Bench, Command, report
from edits import measure_edits

HERE = Path(__file__).resolve().parent
SIZES = ("1,015", "11,785", "100,000")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
RATEL = "ratel-ai==0.12.0"


def measure_build(bench: Bench) -> None:
    for size in SIZES:
        ours, tantivy = map(median, zip(*(bench.build_both(size) for _ in range(3)), strict=True))
        target = "<= 0.8" if size == "11,785" else ""
        report(f"Default build, {size}", f"{ours:.2f} s; tantivy {tantivy:.2f} s", ours / tantivy, target)
    for size in SIZES:
        ours, tantivy = (inputs.folder_bytes(bench.work / name) / 1e6 for name in (size, f"tantivy-{size}"))
        sizes = (
            f"{ours:.2f} MB; tantivy {tantivy:.2f} MB; sources {inputs.source_bytes(bench.sources[size]) / 1e6:.1f} MB"
        )
        report(f"Index size, {size}", sizes, ours / tantivy, "<= 1" if size == "11,785" else "")
    bench.forget("11,785")
    peak = bench.peak_mb(bench.ours("11,785", "build", bench.sources["11,785"]))
    report("Build memory, 11,785, GB", f"{peak:.0f} MB", peak / 1000, "<= 1")


def measure_cold(bench: Bench) -> None:
    for size in ("1,015", "11,785"):
        find: Command = [shutil.which("find") or "find", bench.sources[size], "-name", "SKILL.md", "-printf", "%T@\\n"]
        ours, baseline = bench.times([[bench.route(size, query), find] for query in bench.hits(size, 100)])
        report(f"Cold route, {size}", f"{ours * 1e3:.1f} ms; find {baseline * 1e3:.1f} ms", ours / baseline, "<= 0.5")

    size, count = "100,000", 100
    hits, silent = bench.hits(size, count), bench.with_outcome(size, "miss", count, "--hint")
    listed = bench.listed(size)
    rounds: list[list[Command]] = []
    for number, (hit, quiet) in enumerate(zip(hits, silent, strict=True)):
        batch = inputs.write_batch([hit], bench.work / f"one-{number}.jsonl")
        rounds.append(
            [
                bench.route(size, hit),
                [bench.peer, "search", bench.work / f"tantivy-{size}", batch],
                bench.route(size, quiet, "--hint"),
                [bench.peer, "search", bench.work / f"tantivy-{size}", bench.work / "one-0.jsonl"],
            ]
        )
    route, peer, hint, fixed = (seconds * 1e3 for seconds in bench.times(rounds * 3))
    load = 1e3 * bench.times([[bench.ours(size, "load", entry["id"])] for entry in listed[:: len(listed) // 3]])[0]
    report(f"Cold route, {size}", f"{route:.2f} ms; tantivy {peer:.2f} ms", route / peer, "<= 1")
    times = f"{route:.2f} ms; tantivy {fixed:.2f} ms"
    report(f"Cold route, {size}, with tantivy always given the first request", times, route / fixed, "<= 1")
    report(f"Cold hint that says nothing, {size}", f"{hint:.2f} ms; a hit {route:.2f} ms", hint / route, "<= 1")
    report(f"Cold load, {size}", f"{load:.2f} ms; a route {route:.2f} ms", load / route, "<= 2")
    peak = max(bench.peak_mb(bench.route(size, query)) for query in hits[:30])
    report(f"Cold route, {size}, resident MB", f"{peak:.1f} MB, the most of 30 hits", peak, "<= 30")
    miss = bench.route(size, "hello")
    report(f"Cold miss, {size}", f"{bench.times([[miss]] * 5)[0] * 1e3:.0f} ms, {bench.peak_mb(miss):.0f} MB")


def measure_warm(bench: Bench) -> None:
    batches = [bench.batch, inputs.write_batch([], bench.work / "none.jsonl")]
    for size, repeats, target in zip(SIZES, (15, 5, 3), (">= 5", ">= 5", ">= 2"), strict=True):
        commands = [bench.ours(size, "search", "--batch", batch) for batch in batches]
        commands += [[bench.peer, "search", bench.work / f"tantivy-{size}", batch] for batch in batches]
        ours, our_start, peer, peer_start = bench.times([commands] * repeats, threads=1)
        rate, peer_rate = len(bench.queries) / (ours - our_start), len(bench.queries) / (peer - peer_start)
        report(f"Warm queries, {size}", f"{rate:,.0f} a second; tantivy {peer_rate:,.0f}", rate / peer_rate, target)


def measure_scale(bench: Bench) -> None:
    def tenfold(work: str, small: Command, large: Command, rounds: int) -> None:
        low, high = bench.times([[small, large]] * rounds)
        report(f"Ten times the {work}: time", f"{low * 1e3:,.1f} to {high * 1e3:,.1f} ms", high / low, "<= 12")
        low, high = bench.peak_mb(small), bench.peak_mb(large)
        report(f"Ten times the {work}: memory", f"{low:.0f} to {high:.0f} MB", high / low, "<= 12")

    bench.build_both("10,000")
    builds: list[Command] = [
        ["sh", "-c", 'rm -r "$0"; exec "$@"', bench.work / size, *bench.ours(size, "build", bench.sources[size])]
        for size in ("10,000", "100,000")
    ]
    tenfold("entries, build", builds[0], builds[1], 3)
    query = bench.hits("100,000", 1)[0]
    tenfold("entries, route", bench.route("10,000", query), bench.route("100,000", query), 30)
    text = " ".join(bench.queries).encode()
    short, long = (bench.ours("100,000", "search", text[:n].decode(errors="ignore")) for n in (3000, 30000))
    tenfold("query length", short, long, 10)


def measure_stats(bench: Bench) -> None:
    bench.times([[bench.route("1,015", query)] for query in bench.hits("1,015", 100)])
    real = bench.work / "1,015/ledger.jsonl"
    for label, write in (("one repeated", inputs.repeat_ledger), ("many conversations", inputs.spread_ledger)):
        for lines in (20_000, 200_000):
            write(real, lines, bench.work / f"ledger-{lines}")
        small, large = (bench.ours(f"ledger-{lines}", "stats") for lines in (20_000, 200_000))
        low, high = bench.times([[small, large]] * 3)
        report(f"Stats on ten times the ledger, {label}: time", f"{low:.2f} to {high:.2f} s", high / low, "<= 12")
        low, high = bench.peak_mb(small), bench.peak_mb(large)
        report(f"Stats on ten times the ledger, {label}: memory", f"{low:.0f} to {high:.0f} MB", high / low, "<= 2")


def measure_python(bench: Bench) -> None:
    if bench.python is None:
        report("Python", "not measured: pass --python")
        return
    tree = bench.sources["1,015"]
    registry = inputs.write_lines(inputs.read_skills(tree), bench.work / "entries.jsonl")
    timed = subprocess.check_output([bench.python, HERE / "in_process.py", tree, registry, bench.batch])
    for way, (middle, tail) in json.loads(timed).items():
        report(f"Python route, 1,015, {way}", f"{middle * 1e3:.2f} ms; 95th percentile {tail * 1e3:.2f} ms")


def measure_ratel(bench: Bench) -> None:
    python = bench.work / "venv/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", bench.work / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", RATEL], check=True)
    for size in SIZES:
        registry = bench.sources[size]
        if registry.is_dir():
            registry = inputs.write_lines(inputs.read_skills(registry), bench.work / "entries.jsonl")
        found = json.loads(subprocess.check_output([python, HERE / "ratel_peer.py", registry, bench.batch]))
        report(f"Ratel, {size}", f"{found['build_seconds']:.2f} s to start; {found['rate']:,.0f} queries a second")


def measure_expansion(bench: Bench) -> None:
    bench.forget("expanded")
    bench.times([[bench.ours("expanded", "build", bench.sources["11,785"], "--model", MODEL)]])
    rounds = [[bench.route("expanded", query), bench.route("11,785", query)] for query in bench.hits("expanded", 100)]
    expanded, plain = bench.times(rounds)
    report(
        "Cold route with expansion, 11,785",
        f"{expanded * 1e3:.1f} ms; without {plain * 1e3:.1f} ms",
        expanded / plain,
        "<= 2",
    )


PARTS = {
    "build": measure_build,
    "cold": measure_cold,
    "edits": measure_edits,
    "warm": measure_warm,
    "scale": measure_scale,
    "stats": measure_stats,
    "python": measure_python,
    "ratel": measure_ratel,
    "expansion": measure_expansion,
}


def cargo_release(manifest: Path, name: str) -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet", "--manifest-path", manifest], check=True)
    return manifest.parent / "target/release" / name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that eval/data/make.py made")
    parser.add_argument("--work", type=Path, default=HERE / "target", help="scratch folder; inputs are kept in it")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--router", type=Path, help="a built skillroute, in place of building one")
    parser.add_argument("--peer", type=Path, help="a built speed-peer, in place of building one")
    parser.add_argument("--python", type=Path, help="a Python that has the wheel, for the part `python`")
    args = parser.parse_args()

    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    tree = inputs.unpack_corpus(args.data, work)
    skills = inputs.read_skills(tree)
    sources = {"1,015": tree / "TerminalSkills+skills", "11,785": tree}
    sources |= {
        f"{count:,}": inputs.derive(skills, count, work / f"derived-{count}.jsonl") for count in (10_000, 100_000)
    }
    router = args.router.resolve() if args.router else cargo_release(HERE.parents[1] / "Cargo.toml", "skillroute")
    peer = args.peer.resolve() if args.peer else cargo_release(HERE / "peer/Cargo.toml", "speed-peer")
    queries = inputs.real_queries(args.data, 1000)
    bench = Bench(router, peer, args.python, work, sources, queries, inputs.write_batch(queries, work / "1000.jsonl"))

    if "build" not in args.only:
        for size in SIZES:
            bench.build_both(size)
    print("| Work | Measured | Figure | Target | |\n|---|---|---|---|---|")
    for part, measure in PARTS.items():
        if part in args.only:
            measure(bench)


if __name__ == "__main__":
    main()

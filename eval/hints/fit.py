"""Fits the confidence of hints, and prints how it does on each set when that set is left out.

    python3 eval/hints/fit.py target/data

It needs numpy. Every input comes from the core's `features` example, so the fit sees what the product sees.
"""

import argparse
import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import model
import report
import words
from model import Row

from examples import Example, Registry, read_registries, read_talk

ROOT = Path(__file__).resolve().parents[2]
ROUTE = ROOT / "crates/core/src/route"
# What a registry of each group weighs, and within one, what each sort of request does beside those that need an entry.
GROUPS = {
    "skills": 1,
    "workflows": 1,
    "tools": 1,
    "cross-language": 0.5,
    "namesakes": 0.3,
    "unrelated": 0.15,
    "everyday": 0.15,
}
VARIANT = 0.1
ROLES = {"case": 1, "trap": 0.25, "talk": 1.25, "fixture": 1, "stray": 0.15, "amid": 0.2}
TALK_CREDIT = """\
# Each term, with how many of 10,000 prompts hold it. Written by eval/hints/fit.py, which counts fixtures/talk and the
# session logs of entireio/cli, FSM1/cipher-box, obsessiondb/chkit, ujuc/agent-stuff and badlogic/pi-mono (MIT).
"""
WEIGHTS_CREDIT = """\
//! Written by `eval/hints/fit.py`; do not edit. Fitted on the public sets and logs that `eval/DATA.md` credits.
"""


def ask(args: argparse.Namespace, registry: Registry, lines: list[tuple[str, str | None]]) -> list[Any]:
    command = [args.features, registry.kind, registry.source, args.work]
    sent = "".join(json.dumps(line) + "\n" for line in lines)
    output = subprocess.run(command, input=sent, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def count_words(args: argparse.Namespace, registries: list[Registry], talk: list[Example]) -> str:
    """Writes one table without each source, and gives the one with all."""
    prompts: list[words.Prompt] = [{} for _ in talk]
    # An English registry reads other languages through the lexicon, and one in their own script as they are typed.
    native = args.work / "native.jsonl"
    native.write_text(json.dumps({"id": "native", "description": "한글 ひらがな 漢字"}), encoding="utf-8")
    english = next(it for it in registries if it.group == "namesakes")
    for reader in (english, Registry("native", "variant", "native", native, [])):
        for prompt, terms in zip(prompts, ask(args, reader, [(it.query, None) for it in talk]), strict=True):
            prompt.update(terms)
    sources = {it.origin: [p for p, of in zip(prompts, talk, strict=True) if of.origin == it.origin] for it in talk}
    for left_out in [*sources, "none"]:
        table = words.table([its for origin, its in sources.items() if origin != left_out])
        (args.work / f"without-{left_out}").write_text(table, encoding="utf-8")
    return table


def rows_of(args: argparse.Namespace, registry: Registry) -> list[Row]:
    """Talk is judged by the words of the other sources, as a new user's will be."""
    tables = [f"without-{it.origin if it.role in ('talk', 'fixture') else 'none'}" for it in registry.examples]
    answers = ask(args, registry, [(it.query, table) for it, table in zip(registry.examples, tables, strict=True)])
    roles = ["trap" if it.role == "case" and not it.required else it.role for it in registry.examples]
    counts = Counter(roles)
    rows = []
    for example, role, answer in zip(registry.examples, roles, answers, strict=True):
        # Where the traps are the point of a set, they weigh as much as its other cases.
        share = 1 if role == "trap" and registry.group in ("tools", "namesakes") else ROLES[role]
        weight = GROUPS.get(registry.group, VARIANT) * share / max(counts[role], 30)
        is_right = bool(set(example.required).intersection(answer["hint"][:3]))
        rows.append(Row(registry, role, example.origin, weight, dict(answer["features"]), answer["named"], is_right))
    return rows


def weights_file(names: list[str], fit: model.Fit) -> str:
    def pair(at: int) -> str:
        return f"[{fit['skill'][at]:.4f}, {fit['tool'][at]:.4f}]"

    rows = "".join(f'    ("{name}", {pair(at)}),\n' for at, name in enumerate(names))
    return (
        f"{WEIGHTS_CREDIT}#![allow(clippy::approx_constant)]\n\n"
        f"/// For skills, and for tools.\npub const BIAS: [f32; 2] = {pair(-1)};\n"
        f"pub const WEIGHTS: &[(&str, [f32; 2])] = &[\n{rows}];\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that eval/data/make.py made")
    parser.add_argument("--write", action="store_true", help="replace the product's weights and word counts")
    parser.add_argument("--features", type=Path, help="the example, if it is built already")
    parser.add_argument("--work", type=Path, default=ROOT / "target/hints", help="a scratch folder")
    parser.add_argument("--at", type=float, default=0.47, help="the `min_confidence` to report")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    if not args.features:
        build = ["cargo", "build", "--release", "-p", "skillroute-core", "--example", "features"]
        subprocess.run(build, cwd=ROOT, check=True)
        args.features = ROOT / "target/release/examples/features"

    talk = read_talk(args.data)
    registries = read_registries(args.data, args.work, talk)
    table = count_words(args, registries, talk)
    with ThreadPoolExecutor(2) as pool:
        rows = [row for its in pool.map(lambda it: rows_of(args, it), registries) for row in its]
    data = model.Data(rows)
    report.show(rows, data.left_out(), args.at)
    print()
    fitted = {"background_terms.txt": TALK_CREDIT + table, "weights.rs": weights_file(data.names, data.fit())}
    for name, text in fitted.items():
        file = (ROUTE if args.write else args.work) / name
        is_same = text == (ROUTE / name).read_text(encoding="utf-8")
        file.write_text(text, encoding="utf-8")
        print(f"Wrote {file}, which {'is the same as' if is_same else 'differs from'} what the product had.")


if __name__ == "__main__":
    main()

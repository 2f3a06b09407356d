"""What the scripts that drive real hosts take on their command line, and how they get ready."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path

from agents import AGENTS
from isolation import enter_loopback_namespace


def new_parser(description: str | None, *before: tuple[str, str]) -> argparse.ArgumentParser:
    """`before` are the names and meanings of the paths that precede the binary's."""
    parser = argparse.ArgumentParser(description=description)
    for name, meaning in (*before, ("router", "the skillroute binary")):
        parser.add_argument(name, type=lambda path: Path(path).resolve(), help=meaning)
    cache = "where the hosts are installed"
    parser.add_argument("--cache", type=lambda path: Path(path).resolve(), default="target/hosts", help=cache)
    parser.add_argument("--host", action="append", choices=AGENTS, help="only this host; repeatable")
    return parser


def prepare(options: argparse.Namespace, usual: Iterable[str] = AGENTS) -> list[str]:
    """Fetches the chosen hosts, and then leaves the network."""
    hosts: list[str] = options.host or list(usual)
    for host in hosts:
        AGENTS[host].fetch(options.cache)
    enter_loopback_namespace()
    return hosts

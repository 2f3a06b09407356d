"""Forked workers, as gunicorn and multiprocessing make them."""

import fcntl
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import pytest

import skillroute

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def write_skills(folder: Path, count: int, verb: str) -> None:
    for n in range(count):
        skill = folder / f"skills/widget-{n}/SKILL.md"
        skill.parent.mkdir(parents=True, exist_ok=True)
        skill.write_text(f"---\ndescription: {verb} widget{n}\n---\nSteps go here.\n")


@pytest.fixture
def router(tmp_path: Path) -> skillroute.Router:
    write_skills(tmp_path, 150, "Polish")
    router = skillroute.Router(index=tmp_path / "index", sources=[tmp_path / "skills"])
    router.build()
    return router


def in_a_worker(passes: Callable[[], bool]) -> bool:
    worker = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(not passes()), daemon=True)
    worker.start()
    worker.join(60)
    worker.kill()
    return worker.exitcode == 0


def start_a_rebuild(router: skillroute.Router, folder: Path) -> None:
    write_skills(folder, 10, "Varnish")
    router.route("varnish widget3")
    assert list(folder.glob("index/locks/*.job"))


def is_idle(folder: Path) -> bool:
    with next(folder.glob("index/locks/*.build")).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return not list(folder.glob("index/locks/*.job"))


def test_a_workers_background_rebuild_ends(router: skillroute.Router, tmp_path: Path) -> None:
    def rebuilds() -> bool:
        start_a_rebuild(router, tmp_path)
        while not is_idle(tmp_path):
            time.sleep(0.05)
        return True

    assert in_a_worker(rebuilds)


def test_a_fork_inherits_no_rebuild(router: skillroute.Router, tmp_path: Path) -> None:
    start_a_rebuild(router, tmp_path)
    assert in_a_worker(lambda: is_idle(tmp_path) and router.build().entries == 150)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_workers_threads_leave_no_memory_behind(router: skillroute.Router) -> None:
    def pages_after(threads: int) -> int:
        for _ in range(threads):
            thread = threading.Thread(target=router.search, args=["widget3"])
            thread.start()
            thread.join()
        return int(Path("/proc/self/statm").read_text().split()[1])

    def stays_small() -> bool:
        before = pages_after(500)
        return pages_after(2000) - before < 1000

    assert in_a_worker(stays_small)

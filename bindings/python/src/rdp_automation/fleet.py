"""One function on many desktops, on a Ray cluster or on threads.

for report in fleet.run(post_invoices, ["10.0.0.5", "10.0.0.6"], username="alice", password=password):
    print(report.host, report.outcome, report.value)
"""

from __future__ import annotations

import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from ._generated.blocking import Session
from ._workers import Options, ThreadWorker, Worker, WorkerLostError

__all__ = ["Outcome", "Report", "WorkerLostError", "run"]

T = TypeVar("T")
Outcome = Literal["done", "failed", "uncertain", "not_started"]
_MAX_CONCURRENCY = 10_000
_DEFAULT_PORT = 3389


@dataclass(frozen=True)
class Report(Generic[T]):
    """What became of one entry of the hosts.

    Attributes:
        index: The entry's position.
        host: Its address, or its `.rdp` file.
        outcome: `done` if the function returned, `failed` if it raised, `uncertain` if its worker died under it, and
            `not_started` if it was never called. Only the last is sure to have changed nothing.
        value: What the function returned.
        error: Why it is not done. With `done`, why the value could not be brought back.
        traceback: The error's, as text.
        seconds: How long it took, with connecting.
    """

    index: int
    host: str
    outcome: Outcome
    value: T | None = None
    error: BaseException | None = None
    traceback: str = ""
    seconds: float = 0.0


def run(
    function: Callable[[Session], T],
    hosts: Iterable[str | Mapping[str, Any]],
    *,
    concurrency: int = 16,
    engine: Literal["ray", "threads"] | None = None,
    on_report: Callable[[Report[T]], object] | None = None,
    **options: Any,
) -> list[Report[T]]:
    """Calls the function once with a session for each host, and gives the reports in the hosts' order.

    Nothing is ever called twice. Entries for one desktop take turns, also with other runs.

    Args:
        function: The work. Its session is closed afterwards.
        hosts: Each an address, or arguments of `connect` that win over `options`.
        concurrency: The most sessions at once.
        engine: By default Ray if `ray.init` has been called, and threads otherwise.
        on_report: Gets each report as soon as it is known, one at a time, also after Ctrl-C.
        options: Arguments of `connect` for every host.
    """
    if isinstance(hosts, str | Mapping):
        raise TypeError("hosts is a list of hosts")
    if not 1 <= concurrency <= _MAX_CONCURRENCY:
        raise ValueError(f"concurrency is 1 to {_MAX_CONCURRENCY}, not {concurrency}")
    desktops: dict[str, list[tuple[int, Options]]] = {}
    for index, host in enumerate(hosts):
        host_options = options | ({"host": host} if isinstance(host, str) else dict(host))
        desktops.setdefault(_desktop_of(host_options), []).append((index, host_options))
    return _Run(_worker_maker(engine, function), on_report).run_all(desktops, concurrency)


def _address(options: Options) -> str:
    return str(options.get("host") or options.get("rdp_file") or "")


def _desktop_of(options: Options) -> str:
    """An account on a host. Two names for one machine cannot be told from two machines."""
    address = _address(options).strip()
    user = options.get("username") or ""
    is_bare_ipv6 = address.count(":") > 1 and not address.startswith("[")
    if is_bare_ipv6:
        address = f"[{address}]"
    has_port = address.rpartition(":")[2].isdigit() and not address.isdigit()
    if not has_port:
        address = f"{address}:{options.get('port') or _DEFAULT_PORT}"
    account = f"{options['domain']}\\{user}" if options.get("domain") else user
    return f"{account}@{address}".casefold()


def _worker_maker(engine: str | None, function: Callable[[Session], Any]) -> Callable[[], Worker]:
    if engine not in (None, "ray", "threads"):
        raise ValueError(f"engine is 'ray' or 'threads', not {engine!r}")
    if engine == "ray" or (engine is None and "ray" in sys.modules and sys.modules["ray"].is_initialized()):
        from ._ray import ray_workers

        return ray_workers(function)
    return lambda: ThreadWorker(function)


class _Run(Generic[T]):
    def __init__(self, new_worker: Callable[[], Worker], on_report: Callable[[Report[T]], object] | None) -> None:
        self._new_worker = new_worker
        self._on_report = on_report
        self._reports: list[Report[T]] = []
        self._workers: set[Worker] = set()
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def run_all(self, desktops: Mapping[str, list[tuple[int, Options]]], concurrency: int) -> list[Report[T]]:
        with ThreadPoolExecutor(concurrency, "rdp-fleet") as pool:
            try:
                futures = [pool.submit(self._run_on_desktop, desktop, entries) for desktop, entries in desktops.items()]
                for future in futures:
                    future.result()
            finally:
                self._stopping.set()
                for worker in self._workers.copy():
                    worker.interrupt()
        return sorted(self._reports, key=lambda report: report.index)

    def _run_on_desktop(self, desktop: str, entries: list[tuple[int, Options]]) -> None:
        obstacle: BaseException | None = None
        for index, options in entries:
            started = time.monotonic()
            outcome: Outcome
            outcome, value, error = ("not_started", None, obstacle) if obstacle else self._attempt(desktop, options)
            # After a worker dies the desktop's state is unknown, and a refused password must not lock the account.
            if outcome == "uncertain" or getattr(error, "code", "") in ("authentication_failed", "logon_unconfirmed"):
                obstacle = error
            traceback_text = "".join(traceback.format_exception(error)) if error else ""
            seconds = time.monotonic() - started
            report: Report[T] = Report(index, _address(options), outcome, value, error, traceback_text, seconds)
            with self._lock:
                self._reports.append(report)
                if self._on_report:
                    self._on_report(report)

    def _attempt(self, desktop: str, options: Options) -> tuple[Outcome, Any, BaseException | None]:
        with closing(self._new_worker()) as worker:
            self._workers.add(worker)
            try:
                while not self._stopping.is_set() and not worker.claim(desktop):
                    pass
                if not self._stopping.is_set():
                    worker.connect(options)
                if self._stopping.is_set():
                    raise InterruptedError("the run was stopped first")
            except Exception as error:
                return "not_started", None, error
            else:
                return worker.work()
            finally:
                self._workers.discard(worker)

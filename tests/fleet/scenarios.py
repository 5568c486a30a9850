"""Runs a fleet on the engine and the three desktops that the arguments name. The caller judges by their forms."""

import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rdp_automation as rdp
from rdp_automation import fleet

ENGINE, HOSTS, FOLDER = sys.argv[1], json.loads(sys.argv[2]), Path.cwd()


def visit(session):
    began = time.monotonic()
    session.mouse.click(610, 110)
    time.sleep(1)
    return session.info().username, began, time.monotonic()


def most_at_once(reports):
    spans = [report.value[1:] for report in reports]
    return max(sum(began <= moment < ended for began, ended in spans) for moment, _ in spans)


def each_desktop_has_one_task_at_a_time():
    reports = fleet.run(visit, [*HOSTS, HOSTS[0]], concurrency=2)
    assert [report.value[0] for report in reports] == [host["username"] for host in [*HOSTS, HOSTS[0]]], reports
    assert most_at_once(reports) <= 2 and most_at_once(reports[::3]) == 1
    with ThreadPoolExecutor() as pool:
        rivals = [reports[0] for reports in pool.map(lambda _: fleet.run(visit, HOSTS[1:2]), range(2))]
    assert most_at_once(rivals) == 1, rivals


def failures_are_reported_for_each_host():
    def misclick(session):
        session.mouse.click(-5, -5)

    wrong = HOSTS[1] | {"password": "wrong", "timeout": 3}
    hosts = [HOSTS[0], "127.0.0.1:1", wrong, wrong, HOSTS[2] | {"widht": 3}]
    reports = fleet.run(misclick, hosts, username="nobody", password="nothing")
    assert [report.outcome for report in reports] == ["failed", *["not_started"] * 4], reports
    assert isinstance(reports[0].error, rdp.InvalidRequestError) and "misclick" in reports[0].traceback
    assert reports[1].error.code == "connection_failed" and "widht" in str(reports[4].error)
    assert reports[2].error.code == "logon_unconfirmed" and reports[3].error is reports[2].error


def ctrl_c_releases_keys_and_starts_nothing_more():
    def hold(session):
        session.keyboard.down("shift")
        (FOLDER / "holding").touch()
        session.wait_for_event("resized", timeout=60)

    def interrupt():
        wait_for("holding")
        os.kill(os.getpid(), signal.SIGINT)

    reports = []
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        fleet.run(hold, HOSTS[:2], concurrency=1, confirm_input=True, on_report=reports.append)
    except KeyboardInterrupt:
        assert reports[0].outcome in ("failed", "uncertain") and reports[1].outcome == "not_started", reports
    else:
        raise AssertionError(reports)


def wait_for(*names):
    deadline = time.monotonic() + 60
    while not all((FOLDER / name).exists() for name in names):
        assert time.monotonic() < deadline, names
        time.sleep(0.05)


def a_dead_node_s_tasks_are_uncertain_and_not_repeated(cluster, doomed):
    doomed_id = doomed.node_id

    def linger(session):
        session.mouse.click(620, 120)
        node, user = ray.get_runtime_context().get_node_id(), session.info().username
        (FOLDER / user).write_text(node)
        # A worker can outlive its node for a while, and must not finish in that time.
        wait_for("never" if node == doomed_id else "killed")
        return node

    (kept,) = fleet.run(lambda session: session.frame(), HOSTS[:1])
    assert kept.outcome == "done" and "brought back" in str(kept.error), kept
    # Ray only tries to spread actors. With room for two on each node, three have to use both.
    ballast = [ray.remote(num_cpus=0.9)(type("Ballast", (), {})).remote() for _ in range(2)]
    ray.get([actor.__ray_ready__.remote() for actor in ballast], timeout=60)
    users = [host["username"] for host in HOSTS]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(fleet.run, linger, HOSTS * 2)
        wait_for(*users)
        dying = [(FOLDER / user).read_text() == doomed_id for user in users]
        cluster.remove_node(doomed, allow_graceful=False)
        while any(node["Alive"] for node in ray.nodes() if node["NodeID"] == doomed_id):
            time.sleep(0.05)
        (FOLDER / "killed").touch()
    expected = [fate if dies else "done" for fate in ("uncertain", "not_started") for dies in dying]
    assert len(set(dying)) == 2 and [report.outcome for report in running.result()] == expected, running.result()
    print(f"dying={json.dumps(dying)}")


if ENGINE == "ray":
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    os.environ |= {"HOME": str(FOLDER), "RAY_TMPDIR": str(FOLDER)}
    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    doomed = cluster.add_node(**node)
    ray.init(cluster.address, _node_ip_address="127.0.0.1")

each_desktop_has_one_task_at_a_time()
failures_are_reported_for_each_host()
ctrl_c_releases_keys_and_starts_nothing_more()
if ENGINE == "ray":
    a_dead_node_s_tasks_are_uncertain_and_not_repeated(cluster, doomed)
    ray.shutdown()
    cluster.shutdown()

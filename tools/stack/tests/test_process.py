import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest

from splitroute_stack.errors import ProcessFailed
from splitroute_stack.process import Process

WAITS = "import time; print('ready', flush=True); time.sleep(600)"


@pytest.fixture
def python(tmp_path):
    made = []

    def make(code, **options):
        made.append(Process("child", [sys.executable, "-c", code], log=tmp_path / "child.log", **options))
        return made[-1]

    yield make
    for process in made:
        process.signal(signal.SIGKILL)


def started(process):
    process.start()
    process.wait_for_log("ready", 30)
    return process


def test_a_child_can_be_started_again_and_appends_to_its_log(python):
    process = started(python(WAITS))
    first_pid = process.pid
    process.signal(signal.SIGKILL)
    assert (process.running, process.returncode) == (False, -signal.SIGKILL)

    started(process)

    assert (process.running, process.returncode) == (True, None)
    assert process.pid != first_pid
    assert process.log.read_text() == "ready\nready\n"
    assert process.log_tail() == "ready"


def test_a_running_child_is_not_started_twice(python):
    process = started(python(WAITS))

    with pytest.raises(RuntimeError, match="already running"):
        process.start()


def test_a_paused_child_is_stopped_politely(python):
    process = started(python(WAITS))
    process.signal(signal.SIGSTOP)

    process.stop()

    assert process.returncode == -signal.SIGTERM


def test_a_child_that_ignores_the_request_is_killed(python):
    process = started(python(f"import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); {WAITS}"))

    process.stop(timeout_s=0.1)

    assert process.returncode == -signal.SIGKILL


def test_a_child_is_ours_but_outside_our_terminal_session(python):
    process = started(python(WAITS))

    assert psutil.Process(process.pid).ppid() == os.getpid()
    assert os.getsid(process.pid) == process.pid


def test_a_child_outlives_the_thread_that_started_it(python):
    process = python(WAITS)
    starter = threading.Thread(target=started, args=(process,))
    starter.start()
    starter.join()

    process.stop()

    assert process.returncode == -signal.SIGTERM


def test_env_is_the_whole_environment(python, monkeypatch):
    monkeypatch.setenv("LEFT_OUT", "1")
    process = python("import os; print(os.getenv('GIVEN'), os.getenv('LEFT_OUT'))", env={"GIVEN": "yes"})

    process.run(30)

    assert process.log_tail() == "yes None"


def test_an_early_end_is_reported_with_the_log(python):
    process = python("raise SystemExit('the disk is full')")
    process.start()

    with pytest.raises(ProcessFailed, match=r"(?s)child ended with code 1.*the disk is full"):
        process.wait_for_log("ready", 30)


def test_an_earlier_run_does_not_make_this_one_ready(python):
    process = python("import time; time.sleep(600)")
    process.log.write_text("ready\n")
    process.start()

    with pytest.raises(ProcessFailed, match="was not ready"):
        process.wait_for_log("ready", 0.1)


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(ProcessFailed, match=r"Could not run .*absent"):
        Process("child", [str(tmp_path / "absent")], log=tmp_path / "log").run(30)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a parent-death signal.")
def test_a_child_dies_with_its_killed_parent(tmp_path):
    parent_code = f"""
import pathlib, sys
from splitroute_stack.process import Process
child = Process("child", [sys.executable, "-c", {WAITS!r}], log=pathlib.Path(sys.argv[1]))
child.start()
child.wait_for_log("ready", 30)
print(child.pid, flush=True)
child.wait()
"""
    with subprocess.Popen([sys.executable, "-c", parent_code, tmp_path / "log"], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    with suppress(psutil.NoSuchProcess):
        for _ in range(300):
            if child.status() == psutil.STATUS_ZOMBIE:  # Not every init reaps orphans.
                return
            with suppress(psutil.TimeoutExpired):
                child.wait(0.1)
        child.kill()
        pytest.fail("The child outlived its parent.")

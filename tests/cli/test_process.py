"""What only a real process shows: imports, signals, pipes and terminals."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

PATIENCE = 120
# A search that says when it has begun, and never ends.
ENDLESS = """
from certify.proof.time_limit import poll
from certify.search.inquiry import Inquiry
def endless(*_):
    print("begun", file=sys.stderr, flush=True)
    while True:
        poll()
Inquiry.run = endless
"""


def start(line, prelude="", **options):
    program = f"import sys\n{prelude}\nfrom certify.cli import main\nmain()"
    streams = {"stdout": PIPE, "stderr": PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", program, *line.split()], **streams | options)


def finish(process):
    with process:
        try:
            out, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    return process.returncode, out, err


def without(*libraries):
    return f"sys.modules.update(dict.fromkeys({libraries}))"


def test_verify_needs_no_solver(command):
    command("check weak.uai --temperature 3 --method heskes --save proof")
    lean = without("cvxpy", "clarabel", "ecos", "matplotlib", "joblib")
    assert finish(start("verify weak.uai proof --temperature 3", lean))[0] == 0


def test_commands_import_only_what_they_need():
    assert finish(start("check --help", without("numpy")))[0] == 0
    assert finish(start("check --fast", without("numpy")))[0] == 2
    assert finish(start("check weak.uai", without("cvxpy", "matplotlib", "joblib")))[0] == 0


def test_ctrl_c():
    listening = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    process = start("check weak.uai --method enclosure --time-limit inf", listening + ENDLESS)
    assert "begun\n" in iter(process.stderr.readline, "")
    process.send_signal(signal.SIGINT)
    assert finish(process) == (130, "", "")


def test_workers_end_with_the_command():
    """The pipes close only when every process that holds them has ended."""
    status, out, err = finish(start("check weak.uai strong.uai absent.uai --jobs 2 --json"))
    verdicts = {record["model"]: record["verdict"] for record in map(json.loads, out.splitlines())}
    assert status == 2
    assert all(line.startswith("certify: ") for line in err.splitlines())
    assert verdicts == {"weak.uai": "unique", "strong.uai": "multiple", "absent.uai": None}


def test_a_closed_pipe_is_no_crash():
    reader, writer = os.pipe()
    os.close(reader)
    process = start("--version", stdout=writer)
    os.close(writer)
    assert finish(process) == (141, None, "")


def test_an_ascii_terminal_gets_the_answer():
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    status, out, _ = finish(start("critical strong.uai --method spectral", env=ascii_only))
    assert status == 0
    assert "0.66666" in out


@pytest.mark.parametrize("models", ["weak.uai", "weak.uai chain.uai"])
def test_progress_shows_on_a_terminal_and_leaves_json_alone(models):
    screen, terminal = pty.openpty()
    process = start(f"check {models} --json", stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as stream, contextlib.suppress(OSError):
        while block := stream.read(4096):
            shown += block
    status, out, _ = finish(process)
    assert status == 0
    assert [json.loads(line)["model"] for line in out.splitlines()] == models.split()
    assert b"Checking" in shown

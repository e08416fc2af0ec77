import json
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def certificates(command, folder):
    for name in ("weak", "strong"):
        command(f"check {name}.uai --save {name}.cert")


@pytest.mark.parametrize(
    ("arguments", "claim"),
    [
        ("weak.uai weak.cert", "unique at every T from 1 up, and BP converges"),
        ("weak.uai weak.cert --temperature 5 --expect unique", "unique at every T from 1 up"),
        ("strong.uai strong.cert --expect multiple", "multiple at T = 1"),
    ],
)
def test_a_valid_certificate_prints_its_claim(command, arguments, claim):
    finished = command(f"verify {arguments}")
    assert finished.status == 0
    assert finished.out.startswith("valid")
    assert claim in finished.out
    record = command(f"verify {arguments} --json").record
    assert (record["valid"], record["verdict"]) == (True, claim.split()[0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("strong.uai weak.cert", "another model"),
        ("weak.uai weak.cert --observe 0=1", "other evidence"),
        ("weak.uai weak.cert --merge equal", "merge"),
        ("weak.uai weak.cert --temperature 0.9", "leaves out"),
        ("strong.uai strong.cert --expect unique", "unique was expected"),
    ],
)
def test_a_certificate_that_does_not_hold(command, arguments, cause):
    text, data = command(f"verify {arguments}"), command(f"verify {arguments} --json")
    assert text.status == data.status == 5
    assert text.out.startswith("rejected")
    assert cause in text.out.splitlines()[0]
    assert [data.record[key] for key in ("valid", "verdict", "converges")] == [False, None, False]


@pytest.mark.parametrize(
    "change",
    [
        {"betas": [0, None]},
        {"betas": [0, 0]},
        {"betas": [2, -1]},
        {"verdict": "unknown"},
        {"verdict": "multiple"},
        {"evidence": [[99, 99]]},
        {"fingerprint": "\x1b[2J"},
    ],
)
def test_an_altered_claim_is_rejected_and_printed_safely(command, change):
    file = json.loads(Path("weak.cert").read_text())
    file["claim"] |= change
    Path("weak.cert").write_text(json.dumps(file))
    finished = command("verify weak.uai weak.cert")
    assert finished.status == 5
    assert finished.out.replace("\n", "").isprintable()


def test_a_truncated_file_is_bad_input(command):
    Path("weak.cert").write_text(Path("weak.cert").read_text()[:-20])
    assert command("verify weak.uai weak.cert").refused("no readable certificate")

import gzip
import io
import lzma
import tracemalloc

import numpy as np
import pytest

import certify
from certify.model import limits
from tests.support.samples import TEXTS, UAI, saved, sparse_archive

MANY_PARENTS = (
    "".join(f"variable v{n} {{ type discrete [2] {{a, b}}; }}" for n in range(41))
    + f"probability ({' '.join(f'v{n}' for n in range(41))}) {{ default 0.5 0.5; }}"
)
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
HUGE_HEADER = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}


@pytest.fixture
def peak(load):
    """The most memory that the test has held, with the readers loaded beforehand."""
    for format, text in TEXTS.items():
        load(text, ".dat", format=format)
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "format", "message"),
    [
        ("MARKOV 2 1000000 1000000 1 2 0 1 1e12", "uai", "1,000,000,000,000 table entries exceed"),
        ("MARKOV 1000000000000", "uai", "number of variables must be"),
        ("MARKOV 1 2 2000000000", "uai", "ends before"),
        ("MARKOV 1 2000000000 0", "uai", "states exceed"),
        (f"MARKOV 61 {'1 ' * 61} 1 61 {' '.join(map(str, range(61)))} 1 1", "uai", "in one factor"),
        ("1 2 0 1 1000000 1000000 0", "fg", "table entries exceed"),
        ("2000000000 0", "maxcut", "number of nodes must be"),
        ("2 2000000000", "maxcut", "ends before"),
        (MANY_PARENTS, "bif", "table entries exceed"),
        ("%%MatrixMarket matrix array real general\n1000000 1000000\n", "mtx", "ends before"),
        ("%%MatrixMarket matrix coordinate real general\n1e12 1e12 0\n", "mtx", "number of rows"),
        (
            f'<!DOCTYPE BIF [<!ENTITY e0 "x">{ENTITIES}]><BIF>&e9;</BIF>',
            "xmlbif",
            "'e0' is refused",
        ),
        ("<BIF>" * 10_000, "xmlbif", "nested elements exceed"),
        (saved(np.lib.format.write_array_header_1_0, HUGE_HEADER), "npy", "too short"),
        (sparse_archive(shape=[10**12, 10**12]), "npz", "variables exceed"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_small_file_cannot_claim_much_memory(refusal, peak, content, format, message):
    assert message in refusal(content, ".dat", format=format)
    assert peak() < 10**7


def test_compression_bombs_are_refused_without_being_held(refusal, monkeypatch, peak):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**8)
    for compress in (gzip.compress, lambda data: lzma.compress(data, preset=0)):
        assert "exceed the limit" in refusal(compress(bytes(10**6)) * 101, ".uai")
    assert peak() < 3 * 10**7


def test_the_byte_limit_covers_files_streams_and_archives(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    assert "bytes exceed" in refusal(UAI + " " * 1000, ".uai")
    assert "decompressed bytes" in refusal(saved(np.savez_compressed, np.eye(20)), ".npz")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(bytes(1001))))
    with pytest.raises(certify.ModelError, match="standard input: the contents exceed"):
        certify.read("-", format="uai")

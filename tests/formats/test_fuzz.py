"""Damaged files either read or raise `ModelError`. CERTIFY_FUZZ sets the number of trials."""

import os
import random
import re

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

import certify
from certify.formats.edges.network import to_model
from certify.formats.evidence import with_evidence_file
from certify.formats.registry import format_of, parser
from tests.support.samples import TEXTS, J, saved

TRIALS = int(os.environ.get("CERTIFY_FUZZ", "600"))
SEEDS = [
    *((format, text.encode()) for format, text in TEXTS.items()),
    ("edges", b"Title\nu;v\n3;2\n1;2\n1;3\n"),
    ("edges", b"3 5\n0 1\n1 2\n2 0\n1 0\n2 1\n"),
    ("edges", b"0 1 {'weight': 1, 'a': 'b'}\n1 2 {'a': [1], 'weight': np.float64(2)}\n"),
    ("uai", b"BAYES 2 2 3 2 1 0 2 0 1 2 0.5 0.5 6 0.1 0.2 0.3 0.4 0.6 0.4"),
    ("uai", b"BAYES\n2\n1 2 \n2\n1 0   # a\n2 0 1   # b\n\n1\n1\n2\n0.5 0.5\n"),
    ("uai", b"MARKOV\n2 # nbr Nodes\n1 2\n1\n2 0 1\n2 # {0, 1}\n1 2\n"),
    ("mtx", saved(mmwrite, J)),
    ("npy", saved(np.save, J)),
    ("npz", saved(np.savez, J=J, h=J[0])),
    ("npz", saved(sparse.save_npz, sparse.csr_array(J))),
    ("evid", b"2\n1 0 1\n2 1 0 2 1\n"),
]
PIECES = [
    *(bytes([code]) for code in b"\n\r\t\x00\x0b\x1c\x1b\xff ,;|\"'(){}[]<>&#%/*=\\-+.e0129"),
    *b"-1 -0 0.5 1e9 1e308 1e999 1e-999 nan inf -inf 2147483648 99999999999999999999".split(),
    *b"table default property /* // <!-- source weight".split(),
    *(text.encode() for text in "é²٣\u00a0\u2028\ufeffİ"),
]


def damaged(data, generator):
    for _ in range(generator.choice([1, 1, 2, 4])):
        parts = generator.choice([re.split(rb"(\s+)", data), re.split(rb"(\n|\b)", data)])
        if generator.random() < 0.3:
            parts = [bytes([code]) for code in data] or [b""]
        at = generator.randrange(len(parts))
        piece = generator.choice(generator.choice([PIECES, parts]))
        parts[at : at + generator.choice([0, 1, 1, 1, 3, len(parts)])] = generator.choice(
            [[], [piece], [piece]]
        )
        data = b"".join(parts)
    return data


@pytest.mark.parametrize(("format", "seed"), SEEDS, ids=[format for format, _ in SEEDS])
def test_damage_gives_nothing_but_model_errors(format, seed):
    generator, messages, observed = random.Random(seed), [], certify.grid(2, 2)
    for _ in range(TRIALS):
        data = damaged(seed, generator)
        try:
            if format == "evid":
                with_evidence_file(observed, data, 0)
            else:
                name = format_of("-", format)
                to_model(parser(name)(data), 0.5 if name == "edges" else None, None)
        except certify.ModelError as error:
            messages.append(str(error))
        except Exception as error:
            error.add_note(repr(data))
            raise
    assert [message for message in messages if not message.isprintable()] == []
    assert 0 < len(messages) < TRIALS

import os
import pickle

import joblib
import pytest

import certify
from certify.analysis.batch import run_each

pytestmark = pytest.mark.usefixtures("stopped_clock")

MODELS = [certify.torus(3, J=0.2), "absent.uai", certify.torus(3), 7]


class Lethal:
    """Ends the worker that receives it."""

    def __reduce__(self):
        return os._exit, (9,)


def verdicts(outcomes):
    return [
        type(outcome.error) if outcome.result is None else outcome.result.verdict
        for outcome in sorted(outcomes, key=lambda outcome: outcome.position)
    ]


EXPECTED = ["unique", certify.ModelError, "multiple", certify.ModelError]


@pytest.mark.parametrize("jobs", [None, 2])
def test_a_bad_model_loses_no_other_result(jobs):
    outcomes = list(certify.check_many(iter(MODELS), jobs=jobs))
    assert verdicts(outcomes) == EXPECTED
    for position, source, result, _ in outcomes:
        assert source is MODELS[position]
        assert result is None or certify.verify(source, result.certificate) == result.verdict


def test_a_dead_worker_loses_no_other_result():
    def work(number):
        return os._exit(9) if number in (3, 40) else number**2

    pairs = list(run_each(work, range(60), 2))
    assert sorted(position for position, _ in pairs) == list(range(60))
    assert {position for position, value in pairs if value != position**2} == {3, 40}


def test_a_model_that_kills_its_worker_or_cannot_be_sent_is_an_error_of_its_own():
    found = dict(run_each(str, [1, Lethal(), (n for n in ()), 4], 2))
    assert (found[0], found[3]) == ("1", "4")
    assert "terminated" in str(found[1])
    assert isinstance(found[2], pickle.PicklingError)


def test_results_stream_out_as_they_finish(tmp_path):
    gate = tmp_path / "gate"

    def work(waits):
        import time

        while waits and not gate.exists():
            time.sleep(0.01)

    stream = run_each(work, [True, False], 2)
    first = next(stream)
    gate.touch()
    assert [first, *stream] == [(1, None), (0, None)]


# While it cancels, joblib's own thread now and then looks up a task that it has just dropped.
@pytest.mark.filterwarnings("ignore:Exception in thread ExecutorManagerThread")
def test_a_caller_may_stop_early():
    stream = run_each(abs, range(-500, 0), 2)
    position, value = next(stream)
    stream.close()
    assert value == 500 - position


def test_options_reach_the_reader_and_the_check(pytestconfig):
    path = pytestconfig.rootpath / "examples" / "friends.csv"
    [outcome] = certify.check_many([path], "signed", 2.0, observe={"Ada": 1})
    result = outcome.result
    assert (result.method, result.temperature, result.model.evidence) == ("signed", 2, {"Ada": 1})


@pytest.mark.parametrize(
    ("models", "options"),
    [
        ("a.uai", {}),
        (MODELS[0], {}),
        ([], {"method": "best"}),
        ([], {"jobs": 0}),
        ([], {"jobs": 1.5}),
    ],
)
def test_bad_options_are_refused_at_once(models, options):
    with pytest.raises(certify.ModelError):
        certify.check_many(models, **options)


def test_misspelt_options_are_refused_at_once():
    with pytest.raises(TypeError, match="timelimit"):
        certify.check_many(MODELS, timelimit=1)


def test_on_a_dask_cluster():
    from distributed import Client

    local = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        Client(n_workers=1, threads_per_worker=2, **local) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert verdicts(certify.check_many(MODELS)) == EXPECTED
        [(_, worker)] = run_each(lambda _: os.getpid(), [0], None)
        assert [worker] == list(client.run(os.getpid).values())


@pytest.mark.parametrize(
    "options",
    [{"evidence": {0: 1}}, {"observe": ["0=1"]}, {"merge": "equal"}, {"evidence": "file"}],
)
def test_options_apply_to_models_in_memory(tmp_path, options):
    thrice = certify.FactorGraph.from_tables([((0, 1), [[9, 1], [1, 9]])] * 3)
    if options.get("evidence") == "file":
        options = {"evidence": tmp_path / "case.evid"}
        options["evidence"].write_text("1 0 1")
    [plain], [changed] = (certify.check_many([thrice], **given) for given in ({}, options))
    assert (plain.result.verdict, changed.result.verdict) == ("multiple", "unique")


@pytest.mark.parametrize(
    "options", [{"format": "uai"}, {"evidence": "auto"}, {"sample": 0}, {"coupling": 2}]
)
def test_options_that_cannot_apply_are_refused(options):
    [outcome] = certify.check_many([certify.torus(3)], **options)
    assert isinstance(outcome.error, certify.ModelError)
    assert next(iter(options)) in str(outcome.error)

"""Searches without a clock, which give the same answer on every machine.

A search that runs out of time proves nothing, so it would pass any test that only forbids a false
verdict. These end by themselves, or after a stated amount of work.
"""

import math
from unittest.mock import patch

import certify
from certify.search.inquiry import Outcome
from certify.search.schedule import schedule

# In each method's own unit: sweeps, starts, boxes and splits. The others end soon by themselves.
LITTLE_WORK = {"enclosure": 300, "multiple": 4, "exhaustive": 300, "branching": 40}


def check(model, method="auto", temperature=1.0, *, work=None, **options):
    """`certify.check`, in which no stage of a method does more than `work[method]`."""
    stages = [
        stage._replace(work=min(stage.work, (work or {}).get(stage.method, math.inf)))
        for stage in schedule(method)
    ]
    with patch("certify.analysis.check.schedule", return_value=stages):
        result = certify.check(model, method, temperature, math.inf, **options)
    assert not result.out_of_time
    assert all(step.outcome != Outcome.OUT_OF_TIME for step in result.steps)
    return result


def check_briefly(model, method="auto", temperature=1.0):
    """For models on which a search might go on for very long."""
    return check(model, method, temperature, work=LITTLE_WORK)


def critical_temperature(model, method="auto", **options):
    bracket = certify.critical_temperature(model, method, time_limit=math.inf, **options)
    assert not bracket.out_of_time
    return bracket

"""Each condition's threshold, side by side."""

import math

import certify


def test_a_threshold_that_time_cut_short_is_marked():
    assert (
        certify.thresholds(certify.torus(3), ["spectral"], time_limit=math.inf).unfinished == set()
    )
    hurried = certify.thresholds(certify.torus(3), ["spectral"], time_limit=1e-9)
    assert hurried.unfinished == {"spectral"}
    assert "ran out of time" in repr(hurried)


def test_thresholds_name_the_best_method(stopped_clock):
    found = certify.thresholds(certify.torus(3), ["convexity", "tatikonda-jordan", "spectral"])
    assert repr(found).startswith("spectral reaches furthest: unique above T = 2.88539")
    assert repr(certify.thresholds(certify.torus(3), ["convexity"])).startswith("No method")

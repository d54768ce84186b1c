from dataclasses import replace

import pytest

from airflow_dq_provider.ui.plots import Box, plots_of
from tests.core.results.html.summaries import check
from tests.ui.runs import run_on

UNCOUNTED = {"evaluated": None, "violations": None}


def plot_of(*results):
    """One run a result, oldest first. None is a run that broke."""
    [plot] = plots_of([run_on(day, *filter(None, [result])) for day, result in enumerate(results)])
    return plot


def test_rates_are_placed_against_the_band_that_the_coverage_allows():
    plot = plot_of(*(check(violations=violations, coverage=0.9) for violations in (0, 4, 2, 0)))

    assert [point.y for point in plot.points] == [100, 0, 50, 100]
    assert (plot.bottom, plot.top) == ("0%", "40%")
    assert plot.band[1] == Box(x=25, width=25, y=75, height=25)


def test_the_band_follows_each_runs_own_limits():
    limits = [None, {"min": 100, "max": 150}, {"min": 175, "max": None}, {"min": 0, "max": 10**9}]
    observed = [100, 125, 200, 150]
    pairs = zip(observed, limits, strict=True)
    plot = plot_of(*(check(observed=value, expected=expected, **UNCOUNTED) for value, expected in pairs))

    assert (plot.bottom, plot.top) == ("0", "200")  # A limit that is far away flattens nothing.
    assert plot.band == [Box(25, 25, 25, 25), Box(50, 25, 0, 12.5), Box(75, 25, 0, 100)]
    assert plot.points[1].label == "125, expected 100 to 150"


def test_a_run_that_could_not_count_is_not_drawn_as_zero_and_breaks_the_line():
    plot = plot_of(check(status="passed"), check(status="error"), check(status="empty"), check())

    assert [point.y for point in plot.points] == [100, None, None, 0]
    assert [len(line) for line in plot.lines] == [1, 1]


def test_a_check_is_not_green_once_its_runs_break():
    plot = plot_of(check(status="passed"), None, None)

    assert plot.status == "error"
    assert [(point.status, point.label) for point in plot.points[1:]] == [("error", "No such table")] * 2


def test_a_check_that_was_taken_out_comes_last_and_is_not_blamed_for_later_runs():
    runs = [run_on(0, check("old"), check("kept", "passed")), run_on(1, check("kept", "passed")), run_on(2)]

    assert [(plot.name, plot.status, len(plot.points)) for plot in plots_of(runs)] == [
        ("kept", "error", 3),
        ("old", "removed", 1),
    ]


def test_what_is_plotted_suits_the_check():
    groups = {"by": ["partner"], "total": 8, "failed": 2, "worst": []}
    for result, quantity, top in [
        (
            check("sum", observed="12345678901234567890", **UNCOUNTED),
            "observed",
            "12,345,678,901,234,567,168",
        ),
        (check("sum", observed="NaN", **UNCOUNTED), "status only", ""),
        (check("sum", groups=groups, **UNCOUNTED), "groups that fail", "25%"),
        (check("freshness", observed="2026-02-28T21:00:00Z", **UNCOUNTED), "hours since the newest row", "3"),
        (check("freshness", observed="2026-02-28", **UNCOUNTED), "status only", ""),
    ]:
        plot = plot_of(result)
        assert (plot.quantity, plot.top) == (quantity, top)


def test_the_axis_has_dates_or_for_a_short_span_times():
    assert plot_of(*[check()] * 100).dates == [
        (0.5, "01 Mar"),
        (33.5, "03 Apr"),
        (66.5, "06 May"),
        (99.5, "08 Jun"),
    ]
    assert plot_of(check(), check()).dates == [(25, "01 Mar 00:00"), (75, "02 Mar 00:00")]


def test_an_incident_reaches_from_its_first_failure_to_its_last():
    runs = [
        run_on(day, check(status=status))
        for day, status in enumerate(["passed", "failed", "warned", "passed"])
    ]
    for run in runs[1:]:
        run.results[0] = replace(run.results[0], incident_id=7)

    assert plots_of(runs)[0].incidents == [(7, Box(25, 50))]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ((1.0012, 1.0034), ("1.0012", "1.0034")),
        ((1500.1, 1500.4), ("1,500.1", "1,500.4")),
        ((-0.000012345, 42500.7), ("-0.0000123", "42,501")),
        ((0.1 + 0.2, 999.7), ("0.3", "1,000")),
    ],
)
def test_the_ends_of_the_axis_differ_however_close_they_are(values, labels):
    plot = plot_of(*(check("mean", observed=value, **UNCOUNTED) for value in values))
    assert (plot.bottom, plot.top) == labels

from airflow_dq_provider.core.results.html.render import render_trends
from airflow_dq_provider.core.results.html.trends import Run, TaskTrend
from tests.core.results.html.summaries import check, summary


def trend_of(*results):
    """One run a result, oldest first. None is a run with no summary."""
    runs = [Run(f"run {number}", f"day {number}") for number in range(len(results))]
    task = TaskTrend("orders", -1)
    for run, result in reversed(list(zip(runs, results, strict=True))):
        if result:
            task.add(run, summary(result))
    return runs, task


def plot_of(*results):
    runs, task = trend_of(*results)
    [plot] = task.plots(runs)
    return plot


def test_rates_are_placed_against_the_coverage_threshold():
    plot = plot_of(*(check(violations=violations, coverage=0.9) for violations in (0, 4, 2)))

    assert [point.y for point in plot.points] == [100, 0, 50]
    assert (plot.top, plot.threshold) == ("40%", 75)


def test_a_run_that_could_not_count_is_not_drawn_as_zero():
    plot = plot_of(check(status="passed"), None, check(status="error"), check(status="empty"))

    assert [(point.x, point.y) for point in plot.points] == [(12.5, 100), (62.5, None), (87.5, None)]


def test_a_check_that_counts_no_rows_plots_what_it_observed():
    plot = plot_of(*(check(evaluated=None, violations=None, observed=total) for total in (-1000, 3000)))

    assert (plot.quantity, plot.bottom, plot.top) == ("observed", "-1,000", "3,000")
    assert [point.y for point in plot.points] == [100, 0]


def test_an_observed_time_is_a_label_only():
    [point] = plot_of(check(evaluated=None, violations=None, observed="2026-01-01T00:00:00Z")).points

    assert (point.y, point.label) == (None, "2026-01-01T00:00:00Z")


def test_names_stay_text_and_run_ids_are_encoded():
    runs, task = trend_of(check('"><img src=x>'))
    page = render_trends("shop", runs, [task], is_cut=False)

    assert "<img" not in page
    assert 'href="./shop/runs/run%200/tasks/orders?map_index=-1&amp;back=1"' in page


def test_the_page_says_when_it_has_nothing_or_not_everything():
    assert "No recent run" in render_trends("shop", [], [], is_cut=False)
    assert "Some results are left out" in render_trends("shop", [], [], is_cut=True)

"""The method, on series whose right answer is known."""

from random import Random

import pytest

from airflow_dq_provider.core.rules.support.learning import Learner

COUNTS, AMOUNTS = Learner(counts=True), Learner()


def series(figure, days=56):
    return {age: figure(age) for age in range(1, days + 1)}


def noisy_week(weekday, seed=1):
    """Weekends, which are days 5 and 6, have a third of the rows."""
    random = Random(seed)
    return series(lambda age: (300 if (weekday - age) % 7 > 4 else 900) * random.gauss(1, 0.03))


def allows(forecast, figure):
    return forecast.low <= figure <= forecast.high


@pytest.mark.parametrize(("weekday", "usual", "other"), [(0, 900, 300), (5, 300, 900)])
def test_each_weekday_has_its_own_range(weekday, usual, other):
    forecast = COUNTS.forecast(noisy_week(weekday))
    assert forecast.expected == pytest.approx(usual, rel=0.05)
    assert [allows(forecast, each) for each in (usual, other, usual * 0.7, usual * 1.5)] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    "figure",
    [lambda age: 1000 * 0.98**age, lambda age: 1000 * 1.02**age, lambda age: 1000 - 10 * age],
    ids=["doubles in five weeks", "halves in five weeks", "straight line"],
)
def test_the_range_follows_a_trend(figure):
    forecast = AMOUNTS.forecast(series(figure))
    assert forecast.expected == pytest.approx(1000, rel=0.1)
    assert not allows(forecast, 700)


@pytest.mark.parametrize("factor", [0, 0.5, 3, 1e6, -1])
@pytest.mark.parametrize("ages", [[1], [7], [7, 14], range(1, 15), range(20, 34), range(43, 57)], ids=str)
def test_past_incidents_do_not_move_the_range(ages, factor):
    clean = noisy_week(0)
    before = AMOUNTS.forecast(clean)
    after = AMOUNTS.forecast(clean | {age: clean[age] * factor for age in ages})
    assert (after.low, after.high) == pytest.approx((before.low, before.high), rel=0.06)


@pytest.mark.parametrize("level", [1000, -1000, 0.001, 1e300])
def test_a_constant_series_allows_a_little_and_not_a_lot(level):
    forecast = AMOUNTS.forecast(series(lambda _: level))
    assert [allows(forecast, level * factor) for factor in (1, 1.01, 0.9, 0.7, 2, 0)] == [1, 1, 1, 0, 0, 0]


def test_a_series_of_zeros_expects_zero():
    amounts, counts = (learner.forecast(series(lambda _: 0)) for learner in (AMOUNTS, COUNTS))
    assert (amounts.low, amounts.high, counts.low, counts.high) == (0, 0, 0, 2)


def test_closed_days_stay_closed_while_the_others_grow():
    forecast = COUNTS.forecast(series(lambda age: 0 if age % 7 < 2 else 5000 * 0.97**age))
    assert (forecast.expected, forecast.low, forecast.high) == (0, 0, 2)


def test_one_row_a_day_may_not_become_none():
    forecast = COUNTS.forecast(series(lambda _: 1))
    assert (forecast.low, forecast.high) == (1, 3)


@pytest.mark.parametrize("days", [21, 56])
@pytest.mark.parametrize(
    ("learner", "draw"),
    [
        (AMOUNTS, lambda random: random.gauss(0, 100)),
        (AMOUNTS, lambda random: random.gauss(-1000, 150)),
        (AMOUNTS, lambda random: random.lognormvariate(5, 0.5)),
        (COUNTS, lambda random: sum(random.random() < 0.05 for _ in range(5))),
        (COUNTS, lambda random: sum(random.random() < 0.1 for _ in range(30))),
        (COUNTS, lambda random: sum(random.random() < 0.3 for _ in range(60))),
    ],
    ids=["around zero", "negative", "skewed", "rare rows", "few rows", "some rows"],
)
def test_noise_seldom_raises_an_alarm(learner, draw, days):
    random = Random(2)
    figures = [draw(random) for _ in range(400 + days)]
    alarms = [
        not allows(learner.forecast(dict(enumerate(figures[day + 1 : day + 1 + days], 1))), figures[day])
        for day in range(400)
    ]
    assert sum(alarms) <= (12 if days == 56 else 20)


def test_the_range_is_none_for_a_week_and_rough_for_two_more():
    week = noisy_week(0)
    young, rough, grown = (COUNTS.forecast(series(week.get, days)) for days in (6, 20, 21))
    assert young is None
    assert (rough.is_rough, grown.is_rough) == (True, False)
    assert [allows(rough, figure) for figure in (600, 900, 300, 2000)] == [1, 1, 0, 0]


def test_a_higher_sensitivity_narrows_the_range():
    low, medium, high = (
        Learner(sensitivity=each).forecast(noisy_week(0)) for each in ("low", "medium", "high")
    )
    assert low.low < medium.low < high.low < 900 < high.high < medium.high < low.high


def test_a_new_level_borrows_the_shape_of_the_week():
    saturday = noisy_week(5)
    doubled = saturday | {age: saturday[age] * 2 for age in (1, 2)}
    assert COUNTS.forecast(doubled).expected == pytest.approx(300, rel=0.1)
    assert COUNTS.forecast(doubled, new_level_age=2).expected == pytest.approx(600, rel=0.1)
    assert COUNTS.forecast(doubled, new_level_age=0) is None


def test_among_many_groups_chance_alone_seldom_raises_an_alarm():
    random, learner = Random(3), Learner(groups=500)
    forecasts = [learner.forecast(series(lambda _: random.gauss(100, 15))) for _ in range(500)]
    assert all(allows(each, random.gauss(100, 15)) for each in forecasts)
    assert not any(allows(each, 0) for each in forecasts)

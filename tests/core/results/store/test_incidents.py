from datetime import UTC, datetime, timedelta
from itertools import groupby
from random import Random

import pytest

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.table.past import AcceptedRuns
from tests.core.results.store.runs import SERIES, check, day, record_days, run, stretches


def test_failures_make_one_incident_until_a_pass(results):
    record_days(results, "passed", "failed", "error", "empty", "warned")
    [incident] = results.incidents()
    assert (incident.status, incident.failed_runs, incident.message) == ("warned", 2, "rowCount is off")
    assert (incident.opened_at, incident.last_failed_at) == (day(2), day(5))
    results.record(run(6, "passed"))
    results.record(run(7, "failed"))
    assert stretches(results) == [([2, 5], 6), ([7], None)]
    assert results.incident_ids(SERIES) == {"rowCount": results.incidents()[0].id}


def test_a_holiday_ends_no_incident_but_that_of_its_own_run(results):
    holiday = check("passed", on_holiday=True)
    record_days(results, "failed", holiday, "failed", "passed", "failed")
    assert stretches(results) == [([1, 3], 4), ([5], None)]
    results.record(run(5, holiday, try_number=2))
    assert stretches(results) == [([1, 3], 4), ([], 5)]


def test_a_late_pass_splits_an_incident_and_the_open_part_keeps_its_number(results):
    results.record(run(1, "failed"))
    results.record(run(3, "failed"))
    number = results.assign(results.incidents()[0].id, "bo", by="ana").id
    results.record(run(2, "passed"))
    results.record(run(4, "failed"))
    assert stretches(results) == [([1], 2), ([3, 4], None)]
    assert [(each.id, each.assignee) for each in results.incidents()] == [(number, "bo")]


def test_a_rerun_that_fails_joins_two_incidents_with_what_was_done(results):
    record_days(results, "failed", "passed", "failed")
    results.acknowledge(1, by="ana", reason="looking", at=day(1))
    results.record(run(2, "failed", try_number=2))
    assert stretches(results) == [([1, 2, 3], None)]
    joint = results.incident(1)
    assert (joint.id, joint.acknowledged_by, joint.acknowledged_at) == (2, "ana", day(1))
    assert [each.reason for each in joint.actions] == ["looking"]


def test_a_failed_window_stays_listed_until_that_window_passes(results):
    record_days(results, "failed", "failed", "failed", "failed", "passed")
    results.record(run(1, "passed", try_number=2))
    results.record(run(2, try_number=2))
    results.record(run(9, "passed", window_of=3))
    assert stretches(results) == [([2, 4], 5)]
    failure = results.incident(1).failures[0]
    assert (failure.run_id, failure.window_start, failure.window_end) == ("day2", day(1), day(2))


def test_clearing_the_only_failed_run_resolves_its_incident(results):
    results.record(run(1, "failed"))
    results.record(run(1, "passed", try_number=2))
    assert stretches(results) == [([], 1)]


def test_the_incident_of_a_removed_check_ends_but_not_that_of_a_broken_run(results):
    results.record(run(1, "failed"))
    results.record(run(2))
    assert results.incident(1).is_open
    results.record(run(3, check("passed", "other")))
    assert results.incident(1).resolution == "removed"
    results.record(run(4, "failed"))
    assert stretches(results) == [([1, 4], None)]


def test_incidents_depend_on_the_order_of_the_runs_alone(results):
    random = Random(7)
    for task in map(str, range(6)):
        statuses, verdicts = {}, {}
        for _ in range(20):
            number, status = random.randint(1, 9), random.choice(["passed", "failed", "failed", "error"])
            results.record(run(number, status, dag_id=task))
            statuses[number] = status
            if status != "error":
                verdicts[number] = status
            elif verdicts.get(number) == "passed":
                del verdicts[number]
            parts = [(key, list(days)) for key, days in groupby(sorted(verdicts), verdicts.get)]
            ends = [days[0] for _, days in parts[1:]] + [None]
            expected = [(days, end) for (key, days), end in zip(parts, ends, strict=False) if key == "failed"]
            found = results.incidents([task], open_only=False, details=True)
            assert expected == sorted(
                ([failure.time.day for failure in each.failures], each.resolved_at and each.resolved_at.day)
                for each in found
                if each.failures or each.is_open
            )


def test_each_action_records_who_when_and_why(results):
    results.record(run(1, check("failed", baseline=9, assignee="team")))
    assert results.incident(1).assignee == "team"
    results.acknowledge(1, by="ana", at=day(2))
    results.assign(1, "bo", by="ana", reason="his feed", at=day(3))
    results.mute(1, "2d", by="bo", reason="partner is down", at=day(4))
    incident = results.accept(1, by="bo", reason="partner left", at=day(5))
    assert [tuple(vars(each).values()) for each in incident.actions] == [
        ("acknowledge", "ana", day(2), None, None),
        ("assign", "ana", day(3), "his feed", "bo"),
        ("mute", "bo", day(4), "partner is down", "2025-03-06T00:00:00Z"),
        ("accept", "bo", day(5), "partner left", None),
    ]
    assert (incident.acknowledged_by, incident.assignee, incident.resolution) == ("ana", "bo", "accepted")
    assert incident.muted_until is None, "that mute ended long ago"
    assert results.past(SERIES).mutes() == {}


def test_a_mute_holds_for_the_check_through_its_next_incident(results):
    until = datetime.now(UTC) + timedelta(days=3)
    results.record(run(1, "failed", check("failed", "other")))
    results.mute(1, until, by="ana", reason="backfill")
    results.record(run(2, "passed"))
    results.record(run(3, "warned"))
    [(name, mute)] = results.past(SERIES).mutes().items()
    assert (name, mute.until, mute.reason) == ("rowCount", until, "ana: backfill")
    assert results.incident(3).muted_until == results.overview()[0].checks[0].muted_until == until
    results.unmute(3, by="ana")
    assert results.past(SERIES).mutes() == {}


def test_accepting_ends_an_incident_as_a_pass_would(results):
    for number, status in [(1, "passed"), (2, "failed"), (4, "failed")]:
        results.record(run(number, status))
    results.accept(1, by="ana", reason="new level", at=day(9))
    results.record(run(5, "failed"))
    results.record(run(3, "failed"))
    results.record(run(4, "failed", try_number=2))
    assert stretches(results) == [([2, 3, 4], 9), ([5], None)]
    assert results.past(SERIES).accepted("rowCount", day(5)) == AcceptedRuns(day(2), day(4))
    assert results.past(SERIES).accepted("rowCount", day(1)) is None


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_an_action_that_makes_no_sense_is_refused_and_leaves_no_trace(results):
    results.record(run(1, "failed", check("failed", "notNull:id"), check("failed", "old", baseline=1)))
    results.record(run(2, "failed", check("failed", "notNull:id"), check("passed", "old")))
    who = {"by": "ana", "reason": "because"}
    for cause, act in [
        ("no incident 9", lambda: results.acknowledge(9, **who)),
        ("no incident", lambda: results.acknowledge(10**30, **who)),
        ("by its number", lambda: results.acknowledge("1", **who)),
        ("by its number", lambda: results.incident("1")),
        ("is a list", lambda: results.incidents("shop")),
        ("who acts", lambda: results.acknowledge(1, by=" ")),
        ("assignee", lambda: results.assign(1, "", **who)),
        ("needs an end", lambda: results.mute(1, None, **who)),
        ("needs an end", lambda: results.mute(1, "forever", **who)),
        ("not in the future", lambda: results.mute(1, "2020-01-01", **who)),
        ("within 366 days", lambda: results.mute(1, "9999-12-31", **who)),
        ("Give a reason", lambda: results.mute(1, "1d", by="ana", reason="")),
        ("Give a reason", lambda: results.accept(1, by="ana", reason=None)),
        ("not been muted", lambda: results.unmute(1, **who)),
        ("no baseline to move", lambda: results.accept(2, **who)),
        ("is resolved", lambda: results.accept(3, **who)),
    ]:
        with pytest.raises(ConfigurationError, match=cause):
            act()
    assert [each.actions for each in results.incidents(open_only=False, details=True)] == [[], [], []]

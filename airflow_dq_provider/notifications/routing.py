"""Decides who is told of which anomaly, and tells them."""

from __future__ import annotations

import copy
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from airflow.providers.common.compat.sdk import BaseNotifier

from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.results.report import CheckResult
from airflow_dq_provider.core.results.series import short_digest
from airflow_dq_provider.notifications.alert import Alert
from airflow_dq_provider.notifications.anomalies import Anomaly
from airflow_dq_provider.notifications.news import News
from airflow_dq_provider.notifications.outcomes import is_dag_callback

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context

Target = Callable[[Any], object]
Route = Target | Sequence[Target]

# Left unset, a mail notifier would send Airflow's own text, which says nothing of the checks.
MAIL_DEFAULTS = {"subject": "{{ dq_alert.subject }}", "html_content": "{{ dq_alert.html }}"}

log = logging.getLogger(__name__)


class Router:
    def __init__(self, default: Route, by_assignee: Mapping[str, Route], by_tag: Mapping[str, Route]) -> None:
        self.default = _targets(default, "default")
        self.by_assignee = {key: _targets(to, f"by_assignee[{key!r}]") for key, to in by_assignee.items()}
        self.by_tag = {key: _targets(to, f"by_tag[{key!r}]") for key, to in by_tag.items()}

    def deliver(self, news: Sequence[News], context: Context) -> None:
        """Send each target one alert, with all that is news to it."""
        owners = [self._owners(each.check) for each in news]
        unreached: list[Target] = []
        for target, route in self._routes(context):
            shares = []
            for each, its_owners in zip(news, owners, strict=True):
                is_left_over = target in self.default and all(owner in unreached for owner in its_owners)
                is_owner = target in its_owners or is_left_over
                if is_owner or each.check:
                    shares.append((each, each.for_route(route, is_owner=is_owner), is_owner))
            anomalies = tuple(anomaly for _, anomaly, _ in shares if anomaly)
            is_delivered = not anomalies or _send(target, anomalies, context)
            if not is_delivered:
                unreached.append(target)
            for each, anomaly, is_owner in shares:
                if anomaly or is_owner:
                    each.settle(route, anomaly, is_delivered=is_delivered)

    def _owners(self, check: CheckResult | None) -> list[Target]:
        if check is None:
            return self.default
        by_tag = [target for tag in check.tags for target in self.by_tag.get(tag, [])]
        return [*self.by_assignee.get(check.assignee or "", []), *by_tag] or self.default

    def _routes(self, context: Context) -> Iterator[tuple[Target, str]]:
        """Each target once, with a key that it has in every run.

        The default goes last, so that it also gets what no owner could be told.
        """
        named = [(key, to) for routes in (self.by_assignee, self.by_tag) for key, to in routes.items()]
        roles = [(key, target) for key, targets in named for target in targets if target not in self.default]
        roles += [("", target) for target in self.default]
        # The notifiers of one callback share its context, in which targets that look alike are numbered.
        seen = cast("dict[str, Any]", context).setdefault("_dq_routes", Counter())
        for position, (role, target) in enumerate(roles):
            if all(target != other for _, other in roles[:position]):
                looks = repr([is_dag_callback(context), role, _name(target), _addressees(target)])
                seen[looks] += 1
                yield target, short_digest(f"{looks}{seen[looks]}")


def _send(target: Target, anomalies: tuple[Anomaly, ...], context: Context) -> bool:
    alert = Alert(context["dag"].dag_id, context["run_id"], anomalies)
    try:
        _fresh(target)({**context, "dq_alert": alert})
    except Exception:
        log.exception("Could not send a data quality alert through %s", _name(target))
        return False
    return True


def _fresh(target: Target) -> Target:
    """A notifier renders its fields in place, so called twice it would repeat the first alert."""
    if isinstance(target, BaseNotifier):
        target = copy.copy(target)
        for field, template in MAIL_DEFAULTS.items():
            if field in target.template_fields and getattr(target, field) is None:
                setattr(target, field, template)
    return target


def _addressees(target: Target) -> list[str]:
    """A notifier's plain settings, such as a channel, so that a new audience hears of what is wrong."""
    fields = target.template_fields if isinstance(target, BaseNotifier) else ()
    values = [getattr(target, field, None) for field in fields]
    texts = [each for value in values for each in (value if isinstance(value, list) else [value])]
    return [text for text in texts if isinstance(text, str) and not is_deferred(text)]


def _targets(route: Route, argument: str) -> list[Target]:
    targets: list[Any] = list(route) if isinstance(route, list | tuple) else [route]
    if not targets or not all(callable(target) and not isinstance(target, type) for target in targets):
        raise TypeError(f"{argument} must be a notifier object, a function, or a list of them.")
    return targets


def _name(target: Target) -> str:
    """Not its repr, which for a partial function would show arguments such as a webhook's address."""
    return getattr(target, "__name__", type(target).__name__)

"""The checks on a dozen tables, by DAG. Each run looks at the rows of the last day."""

LEARNED_COUNT = {"rule": "rowCount", "limits": "learned"}
FRESH = {"rule": "freshness", "field": "created_at", "max_age": "6h"}
KEY = {"rule": "unique", "field": "id"}
OPTIONS = {"window_field": "created_at", "window": "1d"}


def owned(assignee, tags, *checks):
    return [{"assignee": assignee, "tags": tags, **check} for check in checks]


CHECKS = {
    "sales": {
        "orders": owned(
            "checkout",
            ["revenue"],
            LEARNED_COUNT,
            KEY,
            FRESH,
            {"rule": "notNull", "field": "customer_id", "coverage": 0.98},
            {"rule": "expectedValues", "field": "status", "values": ["open", "paid", "shipped"]},
        ),
        "order_items": owned(
            "checkout",
            ["revenue"],
            LEARNED_COUNT,
            {"rule": "between", "field": "quantity", "min": 1, "max": 20},
        ),
        "payments": owned(
            "billing",
            ["revenue", "finance"],
            {"rule": "notNegative", "field": "amount", "description": "Refunds have a table of their own."},
            {"rule": "sum", "field": "amount", "limits": "learned"},
            KEY,
        ),
        "refunds": owned(
            "billing", ["finance"], {"rule": "between", "field": "amount", "min": 0, "max": 500}, KEY
        ),
    },
    "customers": {
        "signups": owned(
            "growth",
            ["personal-data"],
            {"rule": "notNull", "field": "email", "coverage": 0.97, "severity": "warn"},
            LEARNED_COUNT,
        ),
        "subscriptions": owned("growth", ["revenue"], KEY, {"rule": "positive", "field": "amount"}),
        "support_tickets": owned("support", [], FRESH, {"rule": "rowCount", "min": 20, "max": 120}),
    },
    "logistics": {
        "shipments": owned("logistics", [], LEARNED_COUNT, KEY, FRESH),
        "stock_movements": owned("logistics", [], {"rule": "notNull", "field": "quantity"}, FRESH),
        "carrier_invoices": owned("logistics", ["finance"], KEY, {"rule": "notNegative", "field": "amount"}),
    },
    "marketing": {
        "ad_spend": owned("growth", ["finance"], {"rule": "notNegative", "field": "amount"}, FRESH),
        "web_sessions": owned("analytics", [], LEARNED_COUNT, FRESH),
    },
}
PAUSED_DAG = "marketing"

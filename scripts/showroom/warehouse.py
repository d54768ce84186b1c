"""Ten weeks of rows, with a weekly rhythm and a few faults. A day's age counts back from the latest run."""

import random
import sqlite3
from contextlib import closing
from datetime import timedelta

DAYS = 70
ROWS_A_DAY = {
    "orders": 400,
    "order_items": 700,
    "payments": 380,
    "refunds": 25,
    "signups": 200,
    "subscriptions": 40,
    "support_tickets": 70,
    "shipments": 350,
    "stock_movements": 120,
    "carrier_invoices": 12,
    "ad_spend": 30,
    "web_sessions": 600,
}
WEEK = (1.0, 1.04, 1.02, 1.0, 0.95, 0.7, 0.62)
# Rows are missing or added on these days: the table, the ages, and the factor.
VOLUME_FAULTS = [("shipments", range(2), 0.45), ("order_items", [17], 0.3), ("web_sessions", range(13), 1.9)]
# The table, the ages, the share of the rows, and what they hold.
VALUE_FAULTS = [
    ("payments", range(4), 0.015, {"amount": -49.9}),
    ("orders", [9, 10], 0.06, {"status": "paid "}),
    ("orders", range(DAYS), 0.004, {"customer_id": None}),
    ("signups", range(DAYS), 0.005, {"email": None}),
    ("signups", range(6), 0.08, {"email": None}),
    ("refunds", [22], 0.2, {"amount": 1250.0}),
]
COLUMNS = """
    id INTEGER PRIMARY KEY, created_at TIMESTAMP, customer_id INTEGER, email TEXT, status TEXT,
    quantity INTEGER, amount REAL
"""


def write_warehouse(path, latest_run):
    chance = random.Random(7)
    with closing(sqlite3.connect(path)) as database, database:
        for table in ROWS_A_DAY:
            database.execute(f"CREATE TABLE {table} ({COLUMNS})")
            for age in reversed(range(DAYS)):
                database.executemany(
                    f"INSERT INTO {table}"
                    " VALUES (NULL, :created_at, :customer_id, :email, :status, :quantity, :amount)",
                    _rows_of_a_day(table, age, latest_run - timedelta(days=age + 1), chance),
                )
            database.execute(f"CREATE INDEX {table}_by_time ON {table} (created_at)")


def rename_table(path, table, name):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"ALTER TABLE {table} RENAME TO {name}")


def _rows_of_a_day(table, age, day, chance):
    count = ROWS_A_DAY[table] * WEEK[day.weekday()] * chance.gauss(1, 0.025)
    for faulty_table, ages, factor in VOLUME_FAULTS:
        if table == faulty_table and age in ages:
            count *= factor
    for number in range(round(count)):
        customer = chance.randrange(1, 9000)
        time = day + timedelta(days=(number + chance.random()) / round(count))
        row = {
            "created_at": f"{time:%Y-%m-%d %H:%M:%S}",
            "customer_id": customer,
            "email": f"customer{customer}@example.com",
            "status": chance.choice(["open", "paid", "shipped"]),
            "quantity": chance.randint(1, 5),
            "amount": round(chance.uniform(20, 140), 2),
        }
        for faulty_table, ages, share, values in VALUE_FAULTS:
            if table == faulty_table and age in ages and chance.random() < share:
                row |= values
        yield row

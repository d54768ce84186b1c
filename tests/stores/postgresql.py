from typing import ClassVar

from tests.servers.postgresql import connect
from tests.stores.base import Store


class PostgreSQL(Store):
    lacks: ClassVar = {"a limit on digits": "its decimals have none"}
    types: ClassVar = {**Store.types, "nocase": "TEXT COLLATE ignoring_case"}

    def __init__(self, request, cleanup):
        self.source = request.getfixturevalue("postgres_url")
        self.connection = cleanup.enter_context(connect(self.source))
        self.execute(
            "CREATE COLLATION IF NOT EXISTS ignoring_case"
            " (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )

    def execute(self, *statements):
        self.connection.execute(";".join(statements))

from typing import ClassVar

import pytest

from tests.servers.mariadb import connect, load_zones, mariadb_server, mysql_server
from tests.stores.base import Store, typed

ZONES = ["Europe/Berlin", "America/Denver", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia"]


class MariaDB(Store):
    """No time-zone tables, and every SQL mode that could trip a check."""

    lacks: ClassVar = {
        "infinity": "it has no such time",
        "infinite floats": "it has no such number",
        "nan": "it has no such number",
        "runtime errors": "a bad cast gives zero, not an error",
        "zone for each row": "it is refused by name, as CONVERT_TZ covers 1970 to 2038 only",
    }
    types: ClassVar = {
        **Store.types,
        "instant": "TIMESTAMP(6) NULL",
        "wall": "DATETIME(6)",
        "text": "TEXT",
        "nocase": "VARCHAR(100) CHARACTER SET latin1",
        "single": "FLOAT",
    }

    def __init__(self, request, cleanup):
        self.source = self.start(cleanup)
        self.connection = cleanup.enter_context(connect(self.source))
        self.execute("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', time_zone = '+00:00'")

    def start(self, cleanup):
        modes = "ANSI,ONLY_FULL_GROUP_BY,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL,TRADITIONAL"
        return cleanup.enter_context(mariadb_server(sql_mode=modes, default_regex_flags="EXTENDED"))

    def literal(self, value, kind):
        if value is None or isinstance(value, bool):
            return "NULL" if value is None else str(value)
        text = str(typed(value, kind))
        return "'" + (text.removesuffix("+00:00") if kind == "instant" else text).replace("'", "''") + "'"

    def execute(self, *statements):
        with self.connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)


class MySQL(MariaDB):
    """The default modes, mysqlclient, and time-zone tables for some zones."""

    slow = True

    def start(self, cleanup):
        pytest.importorskip("MySQLdb")
        url = cleanup.enter_context(mysql_server())
        load_zones(url, ZONES)
        return url.replace("+pymysql", "+mysqldb")

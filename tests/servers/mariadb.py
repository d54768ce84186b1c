"""MariaDB from the system's packages, and MySQL from the folder that MYSQL_SERVER_HOME names."""

import getpass
import os
import shutil
import subprocess
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote
from zoneinfo import ZoneInfo

from sqlalchemy import make_url

from airflow_dq_provider.core.basics.zones import clock_changes, offset_at
from tests.servers import ServerMissingError, free_port
from tests.servers.postgresql import PASSWORD
from tests.servers.process import folder_or_scratch, running

_ACCOUNT = f"""
CREATE DATABASE IF NOT EXISTS dq CHARACTER SET utf8mb4;
CREATE USER IF NOT EXISTS 'tester'@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';
GRANT ALL ON *.* TO 'tester'@'127.0.0.1' WITH GRANT OPTION;
"""


def mariadb_server(folder=None, **settings):
    """Gives an administrator's URL. The server has no time-zone tables, and an odd zone of its own."""
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        raise ServerMissingError("MariaDB's server is not installed")
    setup = ["mariadb-install-db", "--no-defaults", "--skip-test-db", "--innodb-flush-method=nosync"]
    return _server(program, setup, folder, settings)


def mysql_server(folder=None, **settings):
    program = Path(os.environ.get("MYSQL_SERVER_HOME", ""), "bin", "mysqld")
    if not program.is_file():
        raise ServerMissingError("MYSQL_SERVER_HOME does not name a folder that holds bin/mysqld")
    setup = [program, "--no-defaults", "--initialize-insecure", "--innodb-flush-method=nosync"]
    return _server(program, setup, folder, {"mysqlx": "OFF", "skip_log_bin": "ON", **settings})


@contextmanager
def _server(program, setup, folder, settings):
    if find_spec("pymysql") is None:
        raise ServerMissingError("PyMySQL is not installed")
    with folder_or_scratch(folder, "dq-mysql-") as folder:
        data, port = Path(folder, "data"), free_port()
        # A server that starts deletes the temporary tables in its tmpdir, whichever server they belong to.
        place = [f"--datadir={data}", f"--tmpdir={folder}", *["--user=root"] * (getpass.getuser() == "root")]
        if not data.exists():
            subprocess.run([*setup, *place], check=True, capture_output=True)
        Path(folder, "account.sql").write_text(_ACCOUNT)
        settings = {
            "bind_address": "127.0.0.1",
            "port": port,
            "socket": "server.sock",
            "skip_name_resolve": "ON",
            "init_file": Path(folder, "account.sql"),
            "innodb_flush_method": "nosync",
            "innodb_flush_log_at_trx_commit": 0,
            "default_time_zone": "+12:45",
            **settings,
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        url = f"mysql+pymysql://tester:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/dq"
        with running([program, "--no-defaults", *place, *flags], folder, lambda: connect(url).close()):
            yield url


def connect(url, **options):
    import pymysql

    return pymysql.connect(
        **make_url(url).translate_connect_args(username="user"), autocommit=True, **options
    )


def load_zones(url, names):
    """Fill the time-zone tables, for these zones from 1970 to 2037."""
    with connect(url) as connection, connection.cursor() as cursor:
        for number, name in enumerate(names, 1 + cursor.execute("SELECT * FROM mysql.time_zone")):
            zone = ZoneInfo(name)
            # Each clock change is named by the later of its two wall-clock times.
            starts = [
                (wall - max(offset_at(wall - 1, zone), offset_at(wall, zone)), offset_at(wall, zone))
                for wall in clock_changes(zone)
            ]
            starts = [(0, offset_at(0, zone))] + [each for each in starts if 0 < each[0] < 2**31 * 10**6]
            offsets = list(dict.fromkeys(offset for _, offset in starts))
            rows = {
                "time_zone": [(number, "N")],
                "time_zone_name": [(name, number)],
                "time_zone_transition_type": [
                    (number, at, each // 10**6, 0, "X") for at, each in enumerate(offsets)
                ],
                "time_zone_transition": [(number, at // 10**6, offsets.index(each)) for at, each in starts],
            }
            for table, values in rows.items():
                cursor.execute(f"INSERT INTO mysql.{table} VALUES {', '.join(map(str, values))}")

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import make_url

from tests.servers import ServerMissingError, free_port
from tests.servers.process import knock, running

_SETTINGS = """
[databases]
* = host=127.0.0.1 port={server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = plain
auth_file = users.txt
pool_mode = transaction
default_pool_size = 2
"""


@contextmanager
def pgbouncer(url):
    """Gives the URL of a pooler in transaction mode, which has two connections to the server at ``url``."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        raise ServerMissingError("PgBouncer is not installed")
    server, port = make_url(url), free_port()
    with TemporaryDirectory(prefix="dq-pgbouncer-") as folder:
        Path(folder, "pgbouncer.ini").write_text(_SETTINGS.format(server=server, port=port))
        Path(folder, "users.txt").write_text(f'"{server.username}" "{server.password}"\n')
        command = [program, "pgbouncer.ini"]
        if os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(folder, "postgres")
            command += ["--user", "postgres"]
        with running(command, folder, lambda: knock(port)):
            yield url.replace(f":{server.port}/", f":{port}/")

"""MySQL 8 and MariaDB, through mysqlclient or PyMySQL."""

from airflow_dq_provider.core.engines.descriptor import Engine, Hook

ENGINE = Engine(
    "mysql",
    f"{__name__}.session:MySQLSession",
    other_names=["mariadb"],
    hooks={"mysql": Hook("airflow.providers.mysql.hooks.mysql:MySqlHook", "mysql")},
    writer=f"{__name__}.writer:MySQLWriter",
)

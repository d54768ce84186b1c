"""Spark: a session or a DataFrame, in this process or over Spark Connect."""

from operator import methodcaller
from typing import Any

from airflow_dq_provider.core.engines.descriptor import Engine, Hook


def _connect(hook: Any) -> Any:
    from pyspark.sql import SparkSession

    return SparkSession.builder.remote(hook.get_connection_url()).create()


_HOOK = "airflow.providers.apache.spark.hooks.spark_connect:SparkConnectHook"

ENGINE = Engine(
    "spark",
    f"{__name__}.session:SparkSession",
    library="pyspark",
    hooks={"spark_connect": Hook(_HOOK, "spark", _connect, release=methodcaller("stop"))},
)

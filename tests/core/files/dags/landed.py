from airflow.sdk import DAG, ObjectStoragePath

from airflow_dq_provider.operators import DataQualityOperator

CHECKS = [{"rule": "notNegative", "field": "v", "severity": "warn"}]

with DAG("landed"):
    DataQualityOperator(
        task_id="csv",
        path="s3://lake@landing/orders/*.csv*",
        checks=[*CHECKS, {"rule": "existsIn", "field": "id", "ref_table": "known/ids.txt"}],
        anomalies_path="s3://lake@landing/anomalies/csv.jsonl",
    )
    DataQualityOperator(
        task_id="parquet",
        path=ObjectStoragePath("s3://landing/parted", conn_id="lake"),
        filter="day = '2025-01-02'",
        checks=CHECKS,
    )
    DataQualityOperator(task_id="absent", path="s3://lake@landing/absent/*.csv", checks=CHECKS)

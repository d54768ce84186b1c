"""Data quality checks for Apache Airflow."""

from typing import Any

__version__ = "0.2.0"


def get_provider_info() -> dict[str, Any]:
    """Describe the package to Airflow's provider discovery."""
    return {
        "package-name": "airflow-dq-provider",
        "name": "Data Quality",
        "description": "Data quality checks that run inside the database.",
        "versions": [__version__],
        "task-decorators": [
            {
                "name": "data_quality",
                "class-name": "airflow_dq_provider.operators.decorator.data_quality_task",
            }
        ],
        "config": {
            "data_quality": {
                "description": "Settings of the data quality provider.",
                "options": {
                    "results_conn_id": {
                        "description": (
                            "The SQLite, PostgreSQL or MySQL connection of the results store, which keeps"
                            " every run's results and the incidents. Without one, results are only in XCom."
                        ),
                        "version_added": "0.2.0",
                        "type": "string",
                        "example": "dq_results",
                        "default": None,
                    }
                },
            }
        },
    }

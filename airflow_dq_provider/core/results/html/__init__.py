"""The summary as pages. Each is one self-contained file, and none of this needs Airflow."""

"""The summary as one self-contained page. None of this needs Airflow, whose pages build on it."""

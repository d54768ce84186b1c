"""A stand-in for BigQuery: its REST API, in process, with queries run by GoogleSQL's own implementation.

GoogleSQL decides what a statement means and whether it is valid. It knows nothing of billing, quotas,
permissions or pruning. It has no geography, and no ICU data, so it fails a comparison that would ignore case.
"""

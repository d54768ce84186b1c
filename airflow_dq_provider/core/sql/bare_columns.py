"""The columns that an expression of aggregates names outside any aggregate.

SQLite and MariaDB take such a column from whichever row they like, where other engines refuse it.
"""

from airflow_dq_provider.core.sql.fragments import Syntax


def bare_columns(text: str, syntax: Syntax) -> list[str]:
    """Only those that surely are: a function that sqlglot does not know may be an aggregate."""
    import sqlglot
    from sqlglot import exp

    def may_aggregate(node: object) -> bool:
        if isinstance(node, exp.Min | exp.Max):
            return not node.expressions  # With several arguments, SQLite's are LEAST and GREATEST.
        folds_rows = isinstance(node, exp.AggFunc | exp.JSONArrayAgg | exp.JSONObjectAgg | exp.Filter)
        return folds_rows or isinstance(node, exp.Anonymous | exp.Query)

    try:
        tree = sqlglot.parse_one(text, dialect=syntax.dialect)
    except sqlglot.errors.SqlglotError:
        return []
    return [node.name for node in tree.walk(prune=may_aggregate) if isinstance(node, exp.Column)]

# This file has no tables, so its defaults reach every table in the folder.
defaults:
  assignee: data-platform
  checks:
    - {rule: rowCount, min: 1}
    - {rule: unique, field: id}
    - {rule: notFuture, field: loaded_at}
    - {rule: freshness, field: loaded_at, max_age: 1d}

templates:
  named:
    - {rule: notNull, field: name}
    - {rule: notEmpty, field: name}
  child_of:
    - {rule: notNull, field: $key}
    - {rule: existsIn, field: $key, ref_table: $parent, ref_field: id}
  money:
    with: {amounts: [amount]}
    checks:
      - {rule: notNegative, fields: $amounts}

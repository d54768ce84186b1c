# The examples of docs/rules.md, in its order. Each must fail on the table in reference.py.
# description becomes the remarks. metadata gives the family that starts here, and the meaning of NULL
# where running the example cannot show it.
checks:
  - rule: afterDateTime
    field: created_at
    cutoff: "2025-12-01T06:15:00Z"
    metadata: {family: Time}
    description: A value equal to the cutoff fails unless `inclusive`. So does text that is no time.
  - rule: beforeDateTime
    field: created_at
    cutoff: "2026-01-01"
    description: A value equal to the cutoff fails unless `inclusive`.
  - rule: betweenTimes
    field: created_at
    min: "2025-12-01"
    max: "2026-01-01"
  - rule: notFuture
    field: created_at
    tolerance: 5m
    description: Now is read once for each run from the database's clock, unless the run gives `now`.
  - rule: freshness
    field: shipped_at
    max_age: 2h
    metadata: {nulls: is left out; with no value to look at the check fails}
    description: Values more than five minutes in the future are left out, so that one cannot hide a stale table.
  - rule: timeDistributionSize
    field: shipped_at
    interval: day
    min: 1
    metadata: {nulls: is in no interval}
    description: >-
      Intervals follow the run's `timezone`, and weeks start on Monday. They reach from the first value to the
      last, or over the run's window if that is on this field. `coverage` is the share of intervals.

  - rule: between
    field: amount
    min: 0
    max: 500
    metadata: {family: Numbers}
    description: >-
      The bounds are numbers or times, as the column is. In this family decimals compare exactly, and NaN
      and text that is no number fail.
  - {rule: greaterThan, field: amount, value: 10}
  - {rule: lessThan, field: amount, value: 500}
  - {rule: minValue, field: amount, value: 10}
  - {rule: maxValue, field: amount, value: 500}
  - {rule: positive, field: amount}
  - {rule: notNegative, field: amount}
  - {rule: equalTo, field: amount, value: 20, tolerance: 5%}
  - rule: predictedBy
    field: amount
    expression: paid * 1.2
    tolerance: 0.01
    description: A row passes where the expression is NULL.

  - rule: notNull
    fields: [status, amount]
    metadata: {family: Presence and sets}
  - {rule: anyNotNull, fields: [status, note]}
  - {rule: notEmpty, field: note}
  - rule: expectedValues
    field: status
    values: [open, shipped]
    description: Text compares exactly, whatever the column's collation.
  - rule: requiredValues
    field: status
    values: [open, returned]
    metadata: {nulls: counts only if `values` lists null}
  - rule: unique
    field: status
    metadata: {nulls: "equals NULL, so two of them are a repeat"}
  - rule: distinctCount
    field: status
    min: 3
    metadata: {nulls: is not counted}

  - rule: equalToField
    field: amount
    other_field: paid
    tolerance: 0.01
    metadata: {family: Field against field}
    description: >-
      In this family a row passes where either field is NULL, and a date is the start of that day in the run's
      `timezone`.
  - {rule: greaterThanField, field: shipped_at, other_field: created_at, inclusive: true}
  - {rule: lessThanField, field: paid, other_field: amount, inclusive: true}

  - rule: matchesPattern
    field: status
    pattern: ^[a-z]+$
    metadata: {family: Text}
    description: >-
      Case matters unless the pattern starts with `(?i)`. `\d`, `\w` and `\s` are ASCII. Syntax that an engine
      lacks, such as a lookahead on DuckDB, is an error there and never a different answer.
  - {rule: minLength, field: note, value: 3}
  - {rule: maxLength, field: note, value: 5}
  - rule: isType
    field: note
    type: integer
    description: Dates and timestamps are ISO 8601, and booleans are `true` or `false` in any case.
  - rule: isCreditCard
    field: note
    description: The field is masked in every message, row and export of the run.
  - rule: containsCreditCard
    field: note
    description: The field is masked in every message, row and export of the run.
  - rule: containsSocialSecurityNumber
    field: note
    description: The field is masked in every message, row and export of the run.
  - {rule: containsEmail, field: note}
  - {rule: containsUrl, field: note}

  - rule: satisfiesExpression
    expression: paid <= amount
    metadata: {family: Any SQL}
  - rule: failingRows
    query: SELECT status FROM orders GROUP BY status HAVING COUNT(*) > 1
    fail_if: "> 10"
    warn_if: "> 0"
    metadata: {nulls: is whatever the query makes of it; a `figure` that is NULL is an error}
    description: >-
      The query is run as it stands, whatever the run's filter and window. It keeps no Record Anomalies: the summary's
      `sql` lists its rows.

  - rule: existsIn
    field: status
    ref_table: statuses
    ref_field: name
    metadata: {family: Across tables}
    description: A key with a NULL in any of its fields passes. A NULL in the reference changes nothing.
  - {rule: notExistsIn, field: status, ref_table: statuses, ref_field: name}
  - rule: aggregationComparison
    expression: SUM(amount)
    ref_table: ledger
    metadata: {nulls: as the result of either side fails the check}
  - rule: dataDiff
    ref_table: ledger
    fields: [amount]
    key_fields: [id]
    metadata: {nulls: equals NULL}
    description: Repeated rows count. Without `key_fields`, an edited row is one only here and one only there.

  - rule: rowCount
    min: 100
    metadata: {family: Whole table, nulls: makes no difference}
    description: >-
      Give `value`, or `min`, `max` or both. With `change` they bound the change from earlier runs. The same
      goes for `volumetric`, `sum`, `metric`, `distinctCount` and `fieldCount`. All but the last can
      [learn their limits](limits.md) instead, and take `group_by`.
  - {rule: volumetric, max: 3, metadata: {nulls: makes no difference}}
  - rule: sum
    field: amount
    value: 1000
    tolerance: 1%
    metadata: {nulls: is left out; with no value to add the check fails}
  - rule: metric
    field: amount
    aggregate: avg
    max: 100
    metadata: {nulls: is left out of the aggregate}
  - {rule: fieldCount, value: 12, metadata: {nulls: makes no difference}}
  - rule: expectedSchema
    columns: {id: integer, amount: text, currency: null}
    allow_other_fields: true
    metadata: {nulls: makes no difference}
    description: >-
      A type is `integer`, `decimal`, `float`, `number`, `text`, `boolean`, `date`, `timestamp`, or the engine's own
      name for it. The order of the columns does not matter.

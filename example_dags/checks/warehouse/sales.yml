defaults:
  tags: [sales]
  assignee: sales-data

tables:
  customers:
    checks:
      - template: named
      - {rule: containsEmail, field: email, severity: warn}
  orders:
    checks:
      - {template: child_of, with: {key: customer_id, parent: customers}}
      - {rule: expectedValues, field: status, values: [open, shipped]}
  order_lines:
    checks:
      - {template: child_of, with: {key: order_id, parent: orders}}
      - {template: child_of, with: {key: product_id, parent: products}}
      - template: money
  shipments:
    checks:
      - {template: child_of, with: {key: order_id, parent: orders}}
  reviews:
    checks:
      - {rule: between, field: stars, min: 1, max: 5}
  payments:
    tags: [finance]
    checks:
      - template: money
      - {rule: aggregationComparison, expression: SUM(amount), ref_table: order_lines}
  refunds:
    tags: [finance]
    checks:
      - template: money
      - {template: child_of, with: {key: payment_id, parent: payments}}

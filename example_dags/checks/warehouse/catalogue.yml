defaults:
  tags: [catalogue]

tables:
  categories:
    checks:
      - template: named
  suppliers:
    checks:
      - template: named
  warehouses:
    checks:
      - template: named
  products:
    checks:
      - template: named
      - {template: child_of, with: {key: category_id, parent: categories}}
      - {template: child_of, with: {key: supplier_id, parent: suppliers}}
      - {template: money, with: {amounts: [price, cost]}}
      - {rule: greaterThanField, field: price, other_field: cost}
  stock:
    checks:
      - {template: child_of, with: {key: product_id, parent: products}}
      - {template: child_of, with: {key: warehouse_id, parent: warehouses}}
      - {rule: unique, fields: [product_id, warehouse_id]}

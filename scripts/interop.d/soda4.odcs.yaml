apiVersion: v3.1.0
kind: DataContract
id: shop
version: 1.0.0
status: active
slaProperties:
  - {property: latency, value: 1, unit: h, element: orders.placed_at}
  - {property: completeness, value: 95, unit: percent, element: "orders.status, orders.code"}
  - {property: volume, value: 10 rows per day, element: orders}
  - {property: volume, value: 2 rows, element: customers}
  - {property: retention, value: 1, unit: y}
schema:
  - name: customers
    properties:
      - {name: id, logicalType: integer, physicalType: integer, primaryKey: true}
      - {name: shop, logicalType: integer}
      - {name: email, logicalType: string, physicalType: varchar(80), unique: true, logicalTypeOptions: {format: email}}
  - name: orders
    physicalName: Order Lines
    relationships:
      - {from: [orders.shop, orders.customer], to: [customers.shop, customers.id]}
    properties:
      - {name: shop, logicalType: integer, primaryKey: true, primaryKeyPosition: 1}
      - {name: order, logicalType: integer, primaryKey: true, primaryKeyPosition: 2}
      - {name: customer, physicalName: Customer No, logicalType: integer, relationships: [{to: customers.id}]}
      - name: status
        logicalType: string
        physicalType: text
        required: true
        quality:
          - {metric: invalidValues, arguments: {validValues: [open, "won't ship"]}, mustBe: 0}
      - name: total
        logicalType: number
        physicalType: decimal(10,3)
        logicalTypeOptions: {minimum: 0, exclusiveMaximum: 1000, multipleOf: 0.01}
        quality:
          - {name: No order is huge, type: sql, query: "SELECT COUNT(*) FROM {object} WHERE {property} > 1500", mustBe: 0}
      - name: code
        logicalType: string
        logicalTypeOptions: {minLength: 3, maxLength: 4, pattern: '^[A-Z]+\d$'}
        quality:
          - {metric: nullValues, unit: percent, mustBeLessThan: 1, severity: warning}
      - {name: due, logicalType: date, physicalType: date, logicalTypeOptions: {minimum: "2026-01-01"}}
      - {name: placed_at, logicalType: timestamp, physicalType: timestamptz}
    quality:
      - {metric: rowCount, mustBeBetween: [1, 100]}
      - {metric: rowCount, mustNotBeBetween: [30, 40]}
      - {type: custom, engine: soda, implementation: "failed_rows: {expression: shop < 0}"}

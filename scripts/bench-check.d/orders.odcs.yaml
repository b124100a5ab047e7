apiVersion: v3.1.0
kind: DataContract
id: orders
name: orders
version: 1.0.0
status: active
servers:
  - {server: parquet, type: local, format: parquet, path: orders.parquet}
  - {server: csv, type: local, format: csv, path: orders.csv}
schema:
  - name: orders
    properties:
      - name: id
        logicalType: integer
        required: true
        unique: true
      - name: customer_id
        logicalType: integer
        required: true
        logicalTypeOptions: {minimum: 1}
      - name: email
        logicalType: string
        required: true
        unique: true
        logicalTypeOptions: {pattern: "^[^@]+@[^@]+$", maxLength: 60}
      - name: status
        logicalType: string
        required: true
        quality:
          - {metric: invalidValues, arguments: {validValues: [open, paid, shipped]}, mustBe: 0}
      - name: country
        logicalType: string
        logicalTypeOptions: {minLength: 2, maxLength: 2}
      - name: quantity
        logicalType: integer
        required: true
        logicalTypeOptions: {minimum: 1, maximum: 100}
      - name: total
        logicalType: number
        required: true
        logicalTypeOptions: {minimum: 0, maximum: 10000}
      - name: placed_at
        logicalType: timestamp
        required: true
    quality:
      - {metric: rowCount, mustBeGreaterThan: 1000}

# A data contract in the Open Data Contract Standard (ODCS).
apiVersion: v3.1.0
kind: DataContract
id: <name>
name: <name>
version: 1.0.0
status: draft # A draft promises nothing. Make it `active` when others may rely on it.

team:
  name: my-team # Who answers for this data.

description:
  purpose: Say what one row is, and what the data is for.

schema:
  - name: <table>
    physicalType: table
    properties:
      - name: id
        logicalType: string # Or integer, number, boolean, date, timestamp, time, object, array.
        primaryKey: true
        required: true
        description: Identifies a row for good.
      - name: email
        logicalType: string
        description: Where the customer gets receipts.
        customProperties:
          - property: pii # Personal data, which governance reviews.
            value: email
      - name: updated_at
        logicalType: timestamp
        required: true
        description: When the row last changed, in UTC.
    quality:
      - metric: rowCount
        mustBeGreaterThan: 0

slaProperties:
  - property: freshness # The newest row is never older than this.
    value: 24
    unit: hours
    element: <element>

customProperties:
  - property: noticePeriod # How long consumers get to prepare for a breaking change.
    value: 14 days

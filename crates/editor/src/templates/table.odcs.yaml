# In the Open Data Contract Standard. Your comments are kept.
apiVersion: v3.1.0
kind: DataContract
id: ""
name: ""
version: 1.0.0
status: draft # Make it active when others may rely on it.
description:
  purpose: One row for each record, with its latest state.
team:
  name: ""
schema:
  - name: ""
    physicalType: table
    properties:
      - name: id
        logicalType: string
        primaryKey: true
        required: true
        description: Identifies a row for good.
      - name: status
        logicalType: string
        required: true
        description: Where the record stands.
      - name: created_at
        logicalType: timestamp
        required: true
        description: When the row was made, in UTC.
      - name: updated_at
        logicalType: timestamp
        required: true
        description: When the row last changed, in UTC.
    quality:
      - metric: rowCount
        mustBeGreaterThan: 0
slaProperties:
  - property: latency # The newest data is never older than this.
    value: 1
    unit: day
customProperties:
  - property: noticePeriod # How long readers get to prepare for a breaking change.
    value: 14 days

# In the Open Data Contract Standard. Your comments are kept.
apiVersion: v3.1.0
kind: DataContract
id: ""
name: ""
version: 1.0.0
status: draft # Make it active when others may rely on it.
description:
  purpose: One row for each day and segment.
team:
  name: ""
schema:
  - name: ""
    physicalType: table
    properties:
      - name: day
        logicalType: date
        primaryKey: true
        required: true
        description: The day that is measured, in UTC.
      - name: segment
        logicalType: string
        primaryKey: true
        required: true
        description: The part of the business that is measured.
      - name: value
        logicalType: number
        required: true
        description: The total for that day and segment.
slaProperties:
  - property: latency # The newest data is never older than this.
    value: 36
    unit: hours
customProperties:
  - property: noticePeriod # How long readers get to prepare for a breaking change.
    value: 14 days

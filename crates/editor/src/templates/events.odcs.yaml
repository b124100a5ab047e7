# In the Open Data Contract Standard. Your comments are kept.
apiVersion: v3.1.0
kind: DataContract
id: ""
name: ""
version: 1.0.0
status: draft # Make it active when others may rely on it.
description:
  purpose: One event for each thing that happened. Events are never changed.
team:
  name: ""
schema:
  - name: ""
    physicalType: topic
    properties:
      - name: event_id
        logicalType: string
        primaryKey: true
        required: true
        description: The same if an event is delivered twice.
      - name: event_type
        logicalType: string
        required: true
        description: What happened.
      - name: occurred_at
        logicalType: timestamp
        required: true
        description: When it happened, in UTC.
      - name: subject
        logicalType: object
        description: What it happened to.
        properties:
          - name: id
            logicalType: string
            required: true
            description: Its id in the system that sent the event.
slaProperties:
  - property: latency # The newest data is never older than this.
    value: 5
    unit: minutes
customProperties:
  - property: noticePeriod # How long readers get to prepare for a breaking change.
    value: 14 days

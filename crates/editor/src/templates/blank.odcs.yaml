# In the Open Data Contract Standard. Your comments are kept.
apiVersion: v3.1.0
kind: DataContract
id: ""
name: ""
version: 1.0.0
status: draft # Make it active when others may rely on it.
team:
  name: ""
schema:
  - name: ""
    properties:
      - name: id
        logicalType: string
        primaryKey: true
        required: true
        description: Identifies a row for good.
customProperties:
  - property: noticePeriod # How long readers get to prepare for a breaking change.
    value: 14 days

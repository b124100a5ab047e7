# Both hooks run the `countersign` that is on the PATH.
- id: countersign-lint
  name: Lint data contracts
  entry: countersign lint
  language: system
  files: (\.odcs|contract)\.(ya?ml|json)$
- id: countersign-gate
  name: Ask whether data contracts may ship
  entry: countersign gate
  language: system
  files: (\.odcs|contract)\.(ya?ml|json)$
  require_serial: true
  # A pull request is how the teams are asked, so a commit or a push must not wait for them.
  stages: [manual]

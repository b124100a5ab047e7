# Both hooks run the `countersign` that is on the PATH, or else the prebuilt one of this revision.
- id: countersign-lint
  name: Lint data contracts
  entry: scripts/hook lint
  language: script
  files: (\.odcs|contract)\.(ya?ml|json)$
  # So that the first run downloads once.
  require_serial: true
- id: countersign-gate
  name: Ask whether data contracts may ship
  entry: scripts/hook gate
  language: script
  files: (\.odcs|contract)\.(ya?ml|json)$
  require_serial: true
  # A pull request is how the teams are asked, so a commit or a push must not wait for them.
  stages: [manual]

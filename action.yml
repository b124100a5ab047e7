name: Countersign
description: Holds a pull request until the teams that its data contracts would break have agreed.
branding: {icon: check-square, color: green}

inputs:
  url:
    description: The address of the Countersign server.
    required: true
  token:
    description: A token of the team that owns the contracts, or of a platform team.
    required: true
  paths:
    description: Contracts or folders of them, one on each line. By default those of countersign.toml, or else `contracts`. Empty to check only `contract`.
    default: countersign.toml
  step:
    description: "`propose`, `gate`, `publish` or `withdraw`. By default the event decides."
    default: auto
  branch:
    description: The branch that ships. Only what reaches it is published.
    default: ${{ github.event.repository.default_branch }}
  since:
    description: The git ref that the change is compared with. By default the event's base.
    default: ""
  repository:
    description: The name under which the server remembers this repository's contracts. By default its address.
    default: ""
  team:
    description: The team that a platform team acts for.
    default: ""
  reason:
    description: Why the change is made.
    default: ${{ github.event.pull_request.title }}
  notes:
    description: A Markdown file that tells consumers how to migrate.
    default: ""
  meaning-changed:
    description: The paths of fields whose meaning changes, one on each line.
    default: ""
  contract:
    description: The id of one published contract that `against` must keep, where it has no file here.
    default: ""
  against:
    description: The source that the contracts must be in step with, such as a folder of migrations or a database's URL. By default that of countersign.toml.
    default: ""
  schema:
    description: The schema in `against` that stands for the contract's own.
    default: ""
  status:
    description: Whether a change that only waits is left to the server's commit status, where the server keeps one.
    default: "true"

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install" --key >>"$GITHUB_OUTPUT"'
      # Only here, since after a step with `uses` it may name that action's repository.
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - if: steps.source.outputs.key != ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/countersign/${{ steps.source.outputs.key }}
        key: countersign-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - if: steps.source.outputs.key != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install"'
      env:
        ACTION_RELEASES: ${{ steps.source.outputs.releases }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/run"'
      # Titles and branch names are anybody's words, so they reach the script only as variables.
      env:
        COUNTERSIGN_URL: ${{ inputs.url }}
        COUNTERSIGN_TOKEN: ${{ inputs.token }}
        COUNTERSIGN_REPOSITORY: ${{ inputs.repository || env.COUNTERSIGN_REPOSITORY }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_STEP: ${{ inputs.step }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_TEAM: ${{ inputs.team }}
        INPUT_REASON: ${{ inputs.reason }}
        INPUT_NOTES: ${{ inputs.notes }}
        INPUT_MEANING_CHANGED: ${{ inputs.meaning-changed }}
        INPUT_CONTRACT: ${{ inputs.contract }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_SCHEMA: ${{ inputs.schema }}
        INPUT_STATUS: ${{ inputs.status }}
        EVENT_URL: ${{ github.event.pull_request.html_url }}
        EVENT_REPOSITORY_URL: ${{ github.event.repository.html_url }}
        EVENT_COMMIT: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
        EVENT_ACTION: ${{ github.event.action }}
        EVENT_DRAFT: ${{ github.event.pull_request.draft }}
        EVENT_MERGED: ${{ github.event.pull_request.merged }}
        EVENT_TARGET: ${{ github.event.pull_request.base.ref }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}

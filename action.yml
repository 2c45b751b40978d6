# It passes actionlint, and its script has run in a shell. It has not run on GitHub.
name: gpucheck
description: Checks whether CUDA software will run, and annotates the lines that say it will not
inputs:
  args:
    description: What follows `gpucheck`, quoted as in a shell. Nothing in it is expanded
    default: ""
  version:
    description: The release to download from the action's repository
    default: 0.2.0
  archive:
    description: A release's archive, or a folder that holds it, to use instead of a download
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      env:
        ARGS: ${{ inputs.args }}
        VERSION: ${{ inputs.version }}
        ARCHIVE: ${{ inputs.archive }}
        REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/scripts/github-action"'

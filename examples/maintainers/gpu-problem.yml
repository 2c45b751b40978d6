# An issue form for your own project: copy it to .github/ISSUE_TEMPLATE/, and put the address of
# gpucheck's releases in the description. `gpucheck read` takes the issue's text as it is.
# It has not been tried on GitHub.
name: GPU problem
description: The GPU is not used, CUDA reports an error, or it is slower than it should be
body:
  - type: textarea
    id: problem
    attributes:
      label: What happened
      description: The command that you ran, and the whole error.
    validations:
      required: true
  - type: textarea
    id: gpucheck
    attributes:
      label: gpucheck's report
      description: >
        Download gpucheck, run `gpucheck` in the terminal where the problem occurs, and try any
        fix that it suggests. If the problem stays, paste all that `gpucheck --format ndjson --redact`
        prints. It leaves out user and host names.
      render: json
    validations:
      required: true

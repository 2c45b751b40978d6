# Both need gpucheck on PATH. Describe the machine in `args`; docs/projects.md has an example.
- id: gpucheck-compat
  name: gpucheck compat
  description: Checks that a project's CUDA packages will run on the described GPU and driver
  entry: gpucheck compat
  language: system
  files: (^|/)([^/]*requirements[^/]*\.txt|requirements/[^/]+\.txt|pyproject\.toml|uv\.lock|poetry\.lock|pylock(\.[^/]+)?\.toml|environment([-_.][^/]+)?\.ya?ml|([^/]+\.)?(Docker|Container)file(\.[\w-]+)?)$
  exclude: \.(dockerignore|md)$
  require_serial: true
- id: gpucheck-inspect
  name: gpucheck inspect
  description: Checks that wheels and GPU code have code for the described GPUs
  entry: gpucheck inspect
  language: system
  files: \.(whl|cubin|fatbin|ptx)$
  require_serial: true

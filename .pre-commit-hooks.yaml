- id: inflight
  name: inflight
  description: Checks GPU assembly and inline asm. Needs inflight on the PATH.
  entry: inflight check --allow-unchecked
  language: system
  files: '(?i)\.(s|asm|amdgcn|ptx|sass|cu|cuh|hip)$'
  # inflight uses every processor itself, and reads macros across the files of one call.
  require_serial: true

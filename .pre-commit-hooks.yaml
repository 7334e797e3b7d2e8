- id: provekit
  name: provekit
  description: Check the staged functions, and those that depend on them
  entry: provekit check --staged
  language: python
  types_or: [python, ts, tsx, javascript, jsx]
  pass_filenames: false
  require_serial: true

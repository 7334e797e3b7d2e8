- id: provekit
  name: provekit
  description: Check the staged functions, and those that depend on them
  entry: provekit check --staged
  language: python
  files: \.(py|[cm]?[jt]s|[jt]sx)$
  pass_filenames: false
  require_serial: true

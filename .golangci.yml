version: "2"
run:
  build-tags: [services]
linters:
  default: standard
  enable: [errorlint, nolintlint, unconvert, usestdlibvars, wastedassign]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]

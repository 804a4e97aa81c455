version: "2"
run:
  build-tags: [services]
linters:
  default: standard
  enable: [errorlint, gocyclo, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    gocyclo:
      min-complexity: 20
  exclusions:
    rules:
      # The decision and the gate must stay easy to check by reading.
      - linters: [gocyclo]
        path-except: ^(login|executor/internal/gate)/
      - linters: [gocyclo]
        path: _test\.go$
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]

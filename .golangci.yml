version: "2"

run:
  build-tags: [bench, wine]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - makezero
    - nilnesserr
    - reassign
    - revive
    - unconvert
    - wastedassign
  settings:
    gocritic:
      disabled-checks: [ifElseChain, singleCaseSwitch, appendAssign]
    revive:
      rules:
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: unreachable-code
        - name: file-length-limit
          arguments: [{ max: 500 }]
  # Exceptions stand here, and never in nolint comments. Checkouts share the cache, which gives a finding
  # the path of the first to be linted, and that one's comments may have changed or gone since.
  exclusions:
    generated: disable
    presets: [std-error-handling]
    rules:
      - { linters: [bodyclose], path: 'internal/proxy/(dial|server_test)\.go' } # the body is the tunnel
      - { linters: [gochecknoinits], path: 'internal/vcs/store/id\.go' } # go-git has one registry of hashes
      - { linters: [staticcheck], path: 'internal/shell/command/read\.go', text: ST1005 } # strerror's texts
      - { linters: [unconvert], path: '/(worker_unix|volume_unix|calls_osroot)\.go' } # widths differ by system

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: superfluous-else
        - name: unused-parameter
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

version: "2"
run:
  build-tags: [e2e, install, stores]
  allow-serial-runners: true
linters:
  default: standard
  enable:
    [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, lll, misspell, nolintlint, revive, unconvert,
     unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    lll: {line-length: 120, tab-width: 4}
    # These rules keep the layers of docs/architecture.md.
    depguard:
      rules:
        core-names-no-feature:
          files: ["**/pkg/plugin/**", "!**/internal/feature/**", "!**/pkg/plugin/feature_*.go"]
          deny:
            - {pkg: github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature, desc: only its registration may import a feature}
        only-sources-and-output-do-io:
          files: ["**/internal/{snapshot,kube,setting,request,analysis,report,words}/**", "!$test"]
          deny:
            - {pkg: os, desc: this layer does no I/O}
            - {pkg: net, desc: this layer does no I/O}
            - {pkg: k8s.io/client-go, desc: this layer does no I/O}
        facts:
          files: ["**/internal/{snapshot,kube,setting,request,report,words}/**", "!$test"]
          deny:
            - &source {pkg: github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source, desc: data flows one way}
            - &analysis {pkg: github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis, desc: data flows one way}
            - &output {pkg: github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output, desc: data flows one way}
            - &runner {pkg: github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner, desc: data flows one way}
        source:
          files: ["**/internal/source/**", "!$test"]
          deny: [*analysis, *output, *runner]
        analysis:
          files: ["**/internal/analysis/**", "!**/analysis/fixture/**", "!$test"]
          deny: [*source, *output, *runner]
        output:
          files: ["**/internal/output/**", "!$test"]
          deny: [*source, *runner]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/cpuwhy/kubectl-cpuwhy]

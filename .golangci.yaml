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
    # The layers of docs/architecture.md. A package may import only those of ours that its rule allows.
    depguard:
      rules:
        pure:
          list-mode: lax
          files: ["**/internal/{snapshot,report,words,quantity,redact,plausible,cpu,autoscale,simulate,admit,owners,measure,phrase,check,whatif,advise,narrate,diagnose,render}/*.go", "!$test"]
          deny:
            - {pkg: os, desc: only the sources and the commands touch the outside}
            - {pkg: net, desc: only the sources and the commands touch the outside}
            - {pkg: k8s.io/client-go, desc: only the sources and the commands touch the outside}
        leaves:
          list-mode: lax
          files: ["**/internal/{report,words,quantity,redact}/*.go", "!$test"]
          deny: &ours
            - {pkg: github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal, desc: data flows one way}
        snapshot:
          list-mode: lax
          files: ["**/internal/snapshot/*.go", "!$test"]
          deny: *ours
          allow: [&redact github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/redact]
        cpu:
          list-mode: lax
          files: ["**/internal/cpu/*.go", "!$test"]
          deny: *ours
          allow: [&snapshot github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot]
        rules:
          list-mode: lax
          files: ["**/internal/{autoscale,admit,owners,plausible}/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot,
                  &quantity github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/quantity,
                  &cpu github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu]
        measure:
          list-mode: lax
          files: ["**/internal/measure/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *cpu,
                  &autoscale github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale,
                  &admit github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/admit,
                  &owners github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/owners,
                  &report github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report]
        simulate:
          list-mode: lax
          files: ["**/internal/simulate/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *autoscale]
        phrase:
          list-mode: lax
          files: ["**/internal/phrase/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *cpu, *autoscale, *admit, *report,
                  &measure github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure,
                  &words github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words]
        check:
          list-mode: lax
          files: ["**/internal/check/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *cpu, *autoscale, *admit, *report, *measure, *words,
                  &phrase github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/phrase]
        whatif:
          list-mode: lax
          files: ["**/internal/whatif/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *cpu, *autoscale, *admit, *report, *measure, *words,
                  &check github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check]
        advise:
          list-mode: lax
          files: ["**/internal/advise/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *cpu, *autoscale, *admit, *report, *measure, *check, *owners,
                  &whatif github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif]
        narrate:
          list-mode: lax
          files: ["**/internal/narrate/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *cpu, *autoscale, *admit, *report, *measure, *words, *phrase, *check, *whatif,
                  *owners, &advise github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/advise,
                  &plausible github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/plausible]
        diagnose:
          list-mode: lax
          files: ["**/internal/diagnose/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *report, *measure, *check, *whatif, *advise, *plausible,
                  &narrate github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/narrate]
        render:
          list-mode: lax
          files: ["**/internal/render/*.go", "!$test"]
          deny: *ours
          allow: [*cpu, *report, *words]
        sarif:
          list-mode: lax
          files: ["**/internal/sarif/*.go", "!$test"]
          deny: *ours
          allow: [*report, *words, *check]
        readers:
          list-mode: lax
          files: ["**/internal/{convert,scrape,cadvisor,component}/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *cpu, *owners, *quantity, *redact,
                  &scrape github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/scrape]
        sources:
          list-mode: lax
          files: ["**/internal/{cluster,history,files,paste,paste/read,paste/found}/*.go", "!$test"]
          deny: *ours
          allow: [*snapshot, *cpu, *autoscale, *admit, *words, *scrape, *quantity, *plausible, *redact,
                  github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/bounded,
                  github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/paste/read,
                  github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/paste/found,
                  &convert github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert,
                  &cadvisor github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cadvisor,
                  &component github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/component,
                  &simulate github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/simulate,
                  &files github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/files]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/cpuwhy/kubectl-cpuwhy]

# The archives' names and contents must match .krew.yaml; test/install checks that they do.
version: 2
project_name: kubectl-cpuwhy

builds:
  - main: ./cmd/kubectl-cpuwhy
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    # Nothing of the machine or the hour enters a binary, so a tag and a Go version give the same bytes anywhere.
    flags: [-trimpath, -buildvcs=false]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags: ["-s -w -X github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin.releaseVersion=v{{ .Version }}"]

archives:
  - name_template: "{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - src: LICENSE
        info: {owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}"}

checksum:
  name_template: checksums.txt

release:
  prerelease: auto

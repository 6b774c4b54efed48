.PHONY: build krew-install test test-stores race bench bench-history bench-fleet lint lint-release vulncheck test-install e2e e2e-cgroup-v2 e2e-vpa e2e-versions e2e-kind demo docs picture golden

build:
	go build -o bin/kubectl-cpuwhy ./cmd/kubectl-cpuwhy

# Builds this platform's archive and manifest in dist/, and installs them with krew.
krew-install:
	go run ./hack/krew

test:
	go test ./...

# These three need the programs of hack/install-stores.
test-stores:
	go test -tags stores -count=1 ./test/stores

bench-history:
	go test -run '^$$' -bench AWeek -benchtime 10x ./pkg/plugin/internal/feature/backtest
	go test -tags stores -run '^$$' -bench HundredPods -benchtime 5x ./test/stores

bench-fleet:
	go test -tags stores -run '^$$' -bench Fleet -benchtime 1x -timeout 60m ./test/stores

race:
	GOFLAGS=-race go test -timeout=30m ./...

# Fills a new lab with 10,000 pods, and prints the table of docs/performance.md.
bench: bench-history bench-fleet
	hack/run-bench

lint:
	go vet -tags e2e,install,stores ./...
	golangci-lint run

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...

# These two need the programs of hack/install-tools.
lint-release:
	actionlint .github/workflows/*.yaml
	shellcheck .ci/run hack/install-tools hack/install-stores hack/build-vpa hack/e2e hack/save-demo hack/run-bench \
		test/lab/prometheus test/lab/worker

# Builds a release for all six platforms, and installs it in each way with real krew and kubectl.
test-install:
	go test -tags install -count=1 -timeout=60m -v ./test/install

# Starts the lab, runs test/e2e and takes the lab down.
e2e:
	KIND_CLUSTER= hack/e2e

# The tests of pressure, of waiting for a CPU and of --processes, on an emulated second node.
e2e-cgroup-v2:
	KIND_CLUSTER= CPUWHY_E2E_WORKER=1 hack/e2e -test.run TestOnCgroupV2

# The VPA's real admission controller, against what the plugin predicts of it.
VPA_DIR ?= $(HOME)/.cache/cpuwhy-vpa
e2e-vpa:
	hack/build-vpa $(VPA_DIR)
	KIND_CLUSTER= CPUWHY_E2E_VPA=$(VPA_DIR) hack/e2e -test.run TestVPA

# "make e2e" on each older version that the plugin supports. The lab must be down, or its own version is used.
e2e-versions:
	for version in 1.21.2 1.25.3 1.30.3; do LAB_K8S=$$version $(MAKE) e2e || exit; done

e2e-kind:
	$(if $(KIND_CLUSTER),,$(error name the cluster: make e2e-kind KIND_CLUSTER=name))
	KIND_CLUSTER=$(KIND_CLUSTER) hack/e2e

# Saves the snapshot behind --demo again, and the docs that show it.
demo:
	hack/save-demo
	$(MAKE) docs

# Rewrites docs/findings.md, docs/report.schema.json, and the output shown in the README and docs/.
docs: picture
	go test ./pkg/plugin -run 'TestFindingsDoc|TestSchemaDoc' -count=1 -update
	go test ./test/cli -run TestDocsShowRealOutput -count=1 -update

# Draws docs/view.svg from the plugin's output on a terminal, and docs/incident.svg from that of -o html.
picture:
	go test ./test/cli -run TestThePictureShows -count=1 -update

# Rewrites test/cli/testdata/golden.
golden:
	go test ./test/cli -run TestGolden -count=1 -update

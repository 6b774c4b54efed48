.PHONY: build test lint e2e e2e-kind demo docs

build:
	go build -o bin/kubectl-cpuwhy ./cmd/kubectl-cpuwhy

test:
	go test ./...

lint:
	go vet -tags e2e,install ./...
	golangci-lint run

# Starts the lab, runs test/e2e and takes the lab down.
e2e:
	KIND_CLUSTER= hack/e2e

e2e-kind:
	$(if $(KIND_CLUSTER),,$(error name the cluster: make e2e-kind KIND_CLUSTER=name))
	KIND_CLUSTER=$(KIND_CLUSTER) hack/e2e

# Saves the snapshots behind --demo again, and the docs that show them.
demo:
	for script in hack/save-demo*; do $$script || exit; done
	$(MAKE) docs

# Rewrites the output shown in the README and docs/.
docs:
	go test ./test/cli -run TestDocsShowRealOutput -count=1 -update

include $(wildcard hack/*.mk)

// Command krew builds this platform's archive and manifest in dist, and installs them with krew.
// "make krew-install" runs it from the project's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/hack/krew/manifest"
)

const dist = "dist"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	k, err := findKrew()
	if err != nil {
		return err
	}
	m, err := manifest.Render(".krew.yaml", checkoutVersion())
	if err != nil {
		return err
	}
	here := runtime.GOOS + "/" + runtime.GOARCH
	m.Spec.Platforms = slices.DeleteFunc(m.Spec.Platforms, func(p manifest.Platform) bool { return p.Name() != here })
	if len(m.Spec.Platforms) == 0 {
		return errors.New(".krew.yaml has no " + here + "; use \"go install ./cmd/kubectl-cpuwhy\"")
	}
	platform := &m.Spec.Platforms[0]
	binary, archive := filepath.Join(dist, platform.Bin), filepath.Join(dist, platform.Archive())
	if err := build(binary, m.Spec.Version); err != nil {
		return err
	}
	if err := pack(archive, binary, "LICENSE"); err != nil {
		return err
	}
	if err := platform.Sum(dist); err != nil {
		return err
	}
	manifestPath, err := m.Write(dist)
	if err != nil {
		return err
	}
	// The installed copy is replaced last, so that a failed build leaves it alone.
	return k.replace(m.Metadata.Name, manifestPath, archive)
}

var semanticVersion = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// checkoutVersion returns the version of the git checkout. The result is always a semantic version, because krew
// accepts no other kind.
func checkoutVersion() string {
	describe := exec.Command("git", "describe", "--tags", "--match=v[0-9]*.[0-9]*.[0-9]*", "--always", "--dirty")
	output, err := describe.Output()
	described := strings.TrimSpace(string(output))
	for _, version := range []string{described, "v0.0.0-g" + described} {
		if err == nil && semanticVersion.MatchString(version) {
			return version
		}
	}
	return "v0.0.0-devel"
}

// build compiles the plugin with the same flags as .goreleaser.yaml. test/install checks that both builds give the same
// bytes.
func build(binary, version string) error {
	fmt.Fprintln(os.Stderr, "Building", version, "(some minutes, the first time)")
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags=-s -w -X github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin.releaseVersion="+version,
		"-o", binary, "./cmd/kubectl-cpuwhy")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return runWithOutput(cmd)
}

func runWithOutput(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(cmd.Args[:2], " "), err)
	}
	return nil
}

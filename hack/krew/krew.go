package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// krew is the command line that runs krew.
type krew []string

func findKrew() (krew, error) {
	onPath := func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	}
	switch {
	case onPath("kubectl-krew") && onPath("kubectl"):
		return krew{"kubectl", "krew"}, nil
	case onPath("kubectl-krew"):
		return krew{"kubectl-krew"}, nil
	case onPath("krew"): // "go install" gives the binary this name.
		return krew{"krew"}, nil
	}
	const remedy = `see https://krew.sigs.k8s.io, or use "go install ./cmd/kubectl-cpuwhy"`
	return nil, errors.New("krew is not on the PATH; " + remedy)
}

func (k krew) command(args ...string) *exec.Cmd {
	return exec.Command(k[0], slices.Concat(k[1:], args)...)
}

// replace uninstalls any installed copy of the plugin and then installs the archive. A plain "krew install" would keep
// the old copy.
func (k krew) replace(plugin, manifest, archive string) (err error) {
	root := os.Getenv("KREW_ROOT")
	if root == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		root = filepath.Join(home, ".krew")
	}
	// krew refuses to run if its bin directory has links while no plugin has a receipt. The completion link is
	// therefore removed here and restored afterwards.
	completion := filepath.Join(root, "bin", "kubectl_complete-"+plugin)
	target, readErr := os.Readlink(completion)
	if readErr == nil && os.Remove(completion) == nil {
		defer func() { err = errors.Join(err, os.Symlink(target, completion)) }()
	}
	if err := k.uninstall(root, plugin); err != nil {
		return err
	}
	return runWithOutput(k.command("install", "--manifest="+manifest, "--archive="+archive))
}

func (k krew) uninstall(root, plugin string) error {
	receipt := filepath.Join(root, "receipts", plugin+".yaml")
	if _, err := os.Stat(receipt); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	output, err := k.command("uninstall", plugin).CombinedOutput()
	switch {
	case err == nil:
		return nil
	case bytes.Contains(output, []byte("index is not initialized")):
		// A krew that has never fetched an index can install from a manifest but cannot uninstall, so the plugin's
		// files are removed directly.
		link := filepath.Join(root, "bin", "kubectl-"+plugin)
		store := filepath.Join(root, "store", plugin)
		return errors.Join(os.RemoveAll(link), os.RemoveAll(link+".exe"), os.Remove(receipt), os.RemoveAll(store))
	}
	return fmt.Errorf("krew uninstall: %w\n%s", err, output)
}

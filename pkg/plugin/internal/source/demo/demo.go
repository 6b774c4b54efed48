// Package demo is the snapshot behind --demo.
package demo

import (
	"bytes"
	_ "embed"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// saved comes from the lab's scenarios by "make demo".
//
//go:embed demo.json
var saved []byte

// Snapshot returns the embedded snapshot.
func Snapshot() (*snapshot.Snapshot, error) {
	return files.Read(files.Input{Paths: []string{files.Stdin}, Stdin: bytes.NewReader(saved)})
}

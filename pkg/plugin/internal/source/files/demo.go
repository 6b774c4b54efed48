package files

import (
	"bytes"
	_ "embed"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// demo is saved from the lab's scenarios by "make demo".
//
//go:embed demo.json
var demo []byte

// Demo returns the embedded snapshot.
func Demo() (*snapshot.Snapshot, error) {
	return Read(Input{Paths: []string{Stdin}, Stdin: bytes.NewReader(demo)})
}

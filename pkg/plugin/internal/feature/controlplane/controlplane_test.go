package controlplane

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// FuzzReport takes any input that files.Read accepts through the report, its JSON and its view. None of them validates
// the snapshot again, so this test fails if files.Read lets through something that they cannot handle.
func FuzzReport(f *testing.F) {
	seeds, err := files.ReadTexts([]string{"../../source/files/testdata/v1-control-plane.json.gz"}, nil, 1<<30)
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(seeds[0]))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := files.Input{Paths: []string{files.Stdin}, Stdin: bytes.NewReader(data), Namespace: "default"}
		facts, err := files.Read(in)
		if err != nil {
			return
		}
		r := analyze(analysis.Analyzer{}, facts, "")
		if _, err := json.Marshal(r); err != nil {
			t.Fatal(err)
		}
		for _, options := range []view.Options{{}, {Wide: true}} {
			if err := text.Write(io.Discard, show, r, options, text.Screen{}); err != nil {
				t.Fatal(err)
			}
		}
	})
}

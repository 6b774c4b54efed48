package read_test

import (
	"os"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/pastetest"
)

var is, run = pastetest.Is, pastetest.Run

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

package markdown

import (
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
)

func TestADocumentIsCutBetweenBlocksToItsSize(t *testing.T) {
	// The title takes 9 bytes, and each paragraph 100.
	paragraphs := slices.Repeat([]view.Block{view.Prose(strings.Repeat("x", 98))}, 10)
	for maxBytes, kept := range map[int]int{0: 10, 1009: 10, 1008: 9, 500: 4} {
		var out strings.Builder
		document := &view.Document{Title: "Title", MaxBytes: maxBytes, Sections: []*view.Section{{Blocks: paragraphs}}}
		if err := Write(&out, document); err != nil {
			t.Fatal(err)
		}
		text := out.String()
		saysSo := strings.Contains(text, "The rest does not fit")
		if strings.Count(text, "x") != 98*kept || saysSo != (kept < 10) || maxBytes > 0 && len(text) > maxBytes {
			t.Errorf("within %d bytes, want %d paragraphs, got:\n%s", maxBytes, kept, text)
		}
	}
}

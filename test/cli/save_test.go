package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestASavedFileGivesTheSameAnswer(t *testing.T) {
	t.Parallel()
	_, live := newShop(t)
	for _, name := range []string{"saved.json", "saved.json.gz"} {
		path := filepath.Join(t.TempDir(), name)
		first := live.Text(t, "pod", "-o", "json", "--save", path)
		if diff := cmp.Diff(first, plugin.Text(t, "pod", "-o", "json", "-f", path)); diff != "" {
			t.Errorf("%s (-live +saved):\n%s", name, diff)
		}
		if strings.Contains(readFile(t, path), "not-for-sharing") {
			t.Error("an environment value was saved")
		}
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("want mode 0600: %v, %v", info, err)
		}
	}
}

func TestAFailedRunLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	_, live := newShop(t)
	path := tempFile(t, "saved.json", "old")
	live.Fails(t, []string{"pod", "absent", "--save", path}, "not found")
	if entries, _ := os.ReadDir(filepath.Dir(path)); readFile(t, path) != "old" || len(entries) != 1 {
		t.Errorf("the directory has %v", entries)
	}
	live.Fails(t, []string{"pod", "--save", filepath.Join(path, "below")}, "cannot save")
}

package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
)

func TestASavedFileGivesTheSameAnswer(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding)
		for _, name := range []string{"saved.json", "saved.json.gz"} {
			path := filepath.Join(t.TempDir(), name)
			first := live.Text(t, "pod", "-o", "json", "--save", path)
			if diff := cmp.Diff(first, plugin.Text(t, "pod", "-o", "json", "-f", path)); diff != "" {
				t.Errorf("%s (-live +saved):\n%s", name, diff)
			}
			if strings.Contains(readFile(t, path), "not-for-sharing") {
				t.Error("an environment value was saved")
			}
			info, err := os.Stat(path)
			if err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Errorf("want mode 0600: %v, %v", info, err)
			}
		}
	})
}

func TestAFailedReadLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	path := tempFile(t, "saved.json", "old")
	live.Fails(t, []string{"pod", "absent", "--save", path}, "not found")
	checkAloneAndUnchanged(t, path, "old")
}

func TestThePathIsCheckedBeforeAnythingIsRead(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "absent", "x"), filepath.Join(tempFile(t, "file", ""), "x")} {
		for _, args := range []string{"api --sample=10m", "pod api --sample=10m", "hpa", "node", "control-plane"} {
			live.Fails(t, append(strings.Fields(args), "--save", path), "cannot save "+path)
		}
	}
	if requests := server.Requests(); len(requests) > 0 {
		t.Errorf("it read %v", requests)
	}
}

func checkAloneAndUnchanged(t *testing.T, path, want string) {
	t.Helper()
	if got := readFile(t, path); got != want {
		t.Errorf("the file has changed, from %d bytes to %d", len(want), len(got))
	}
	if entries, err := os.ReadDir(filepath.Dir(path)); err != nil || len(entries) != 1 {
		t.Errorf("the directory has %v: %v", entries, err)
	}
}

package files

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// HasManifestName goes by the extensions that kubectl reads from a directory, gzipped or not.
func HasManifestName(path string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	return slices.Contains([]string{".json", ".yaml", ".yml"}, extension) || isKustomization(path)
}

func (r *reader) addDirectory(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return inFile(dir, err)
	}
	chart := isChart(dir)
	if chart {
		r.leaveOut("the chart in "+dir, "not checked", words.Capitalized(renderHint(filepath.Join(dir, chartFile))))
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, absent := os.Stat(path)
		switch {
		case os.IsNotExist(absent) && strings.HasPrefix(entry.Name(), "."): // an editor's lock
		case entry.Name() == ".git", chart && slices.Contains(chartDirectories, entry.Name()):
		case absent != nil || !info.IsDir():
			if HasManifestName(path) {
				err = r.addFile(path, false)
			}
		case r.Recursive && entry.IsDir():
			err = r.addDirectory(path)
		case !holdsManifestName(path):
		case r.Recursive:
			r.leaveOut("directory "+path, "not read, because -R follows no link to a directory", "Give it its own -f.")
		default:
			r.leaveOut("directory "+path, "not read, because -f alone stays on one level", "Add -R.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsManifestName is also true of a directory that cannot be read.
func holdsManifestName(dir string) (holds bool) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if holds = err != nil || !entry.IsDir() && HasManifestName(path); holds {
			return fs.SkipAll
		}
		return nil
	})
	return holds
}

// directoriesAbove goes from a file's directory up to the root, and keeps a relative path relative.
// Standard input has none.
func directoriesAbove(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(path); path != Stdin && yield(dir); dir = filepath.Join(dir, "..") {
			if absolute, err := filepath.Abs(dir); err != nil || absolute == filepath.Dir(absolute) {
				return
			}
		}
	}
}

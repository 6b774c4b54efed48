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

// HasManifestName reports whether a file is a kustomization, or has an extension that kubectl reads from a directory,
// with or without a further ".gz".
func HasManifestName(path string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	return slices.Contains([]string{".json", ".yaml", ".yml"}, extension) || isKustomization(path)
}

func (r *reader) addDirectory(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return readError(dir, err)
	}
	chart := isChart(dir)
	if chart {
		r.addGap("the chart in "+dir, "not checked", words.Capitalized(renderHint(filepath.Join(dir, chartFile))))
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, statErr := os.Stat(path)
		switch {
		// A hidden dangling symlink is an editor's lock file.
		case os.IsNotExist(statErr) && strings.HasPrefix(entry.Name(), "."):
		case entry.Name() == ".git", chart && slices.Contains(chartDirectories, entry.Name()):
		case statErr != nil || !info.IsDir():
			if HasManifestName(path) {
				err = r.addFile(path, false)
			}
		case r.Recursive && entry.IsDir():
			err = r.addDirectory(path)
		case !containsManifests(path):
		case r.Recursive:
			r.addGap("directory "+path, "not read, because -R does not follow symlinks to directories",
				"Give it its own -f.")
		default:
			r.addGap("directory "+path, "not read, because -f skips subdirectories", "Add -R.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// containsManifests reports whether a directory tree has a file that is named like a manifest. It also returns true if
// part of the tree cannot be read.
func containsManifests(dir string) (found bool) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		found = err != nil || !entry.IsDir() && HasManifestName(path)
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// directoriesAbove iterates from a file's directory up to the root, keeping a relative path relative. It yields nothing
// for standard input.
func directoriesAbove(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(path); path != Stdin && yield(dir); dir = filepath.Join(dir, "..") {
			if absolute, err := filepath.Abs(dir); err != nil || absolute == filepath.Dir(absolute) {
				return
			}
		}
	}
}

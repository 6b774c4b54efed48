package files

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
)

// kustomization is a kustomization that was found while reading with -f, which does not build it.
type kustomization struct {
	dir string
	// patches are the absolute paths of its patch files.
	patches []string
	// reported is true once a gap has been added for the kustomization.
	reported bool
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomizationFile returns the path of a directory's kustomization file, or "" if it has none.
func kustomizationFile(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// skipKustomizeFile reports whether a file must be skipped because it is a kustomization or one of its patches, and
// adds a gap if so. It looks for patches only in the kustomizations of the file's directory and of the directories
// above it.
func (r *reader) skipKustomizeFile(path string) (bool, error) {
	absolute, _ := filepath.Abs(path)
	for dir := range directoriesAbove(path) {
		isOwn := isKustomization(path) && dir == filepath.Dir(path)
		k, err := r.kustomizationIn(dir)
		if err != nil && isOwn {
			return false, readError(path, err)
		}
		if k == nil || !isOwn && !slices.Contains(k.patches, absolute) {
			continue
		}
		r.summary.NotChecked++
		if !k.reported {
			k.reported = true
			r.addGap("kustomization "+k.dir,
				"not built, so patches are skipped, and complete manifests are checked as written",
				"Use -k DIR instead of -f.")
		}
		return true, nil
	}
	return false, nil
}

// kustomizationIn returns a directory's kustomization, or nil if it has none.
func (r *reader) kustomizationIn(dir string) (*kustomization, error) {
	absolute, _ := filepath.Abs(dir)
	if k, known := r.kustomizations[absolute]; known {
		return k, nil
	}
	path := kustomizationFile(dir)
	if path == "" {
		r.kustomizations[absolute] = nil
		return nil, nil
	}
	patches, err := patchesOf(path)
	if err != nil {
		return nil, err
	}
	k := &kustomization{dir: dir}
	for _, patch := range patches {
		k.patches = append(k.patches, filepath.Join(absolute, patch))
	}
	r.kustomizations[absolute] = k
	return k, nil
}

// patchesOf returns the patch files that a kustomization file lists. An entry can be a path or an object with a path
// field, depending on the version of kustomize that it was written for.
func patchesOf(path string) (patches []string, _ error) {
	text, err := readText(path, nil, maxYAMLBytes)
	if err != nil {
		return nil, err
	}
	for d, err := range splitYAML(path, text, new(aliasBudget)) {
		if err != nil {
			return nil, err
		}
		for _, field := range []string{"patches", "patchesStrategicMerge", "patchesJson6902"} {
			for _, entry := range cmp.Or(child(d.node, field), &goyaml.Node{}).Content {
				patches = append(patches, cmp.Or(textOf(child(entry, "path")), entry.Value))
			}
		}
	}
	return patches, nil
}

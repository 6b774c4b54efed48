package files

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
)

// kustomization is one that -f meets, and does not build.
type kustomization struct {
	dir string
	// patches are absolute paths.
	patches []string
	told    bool
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomizationFile is empty if the directory has none.
func kustomizationFile(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// setAsideForKustomize is true of a kustomization, and of a patch. Only one above a file can name it as that.
func (r *reader) setAsideForKustomize(path string) (bool, error) {
	absolute, _ := filepath.Abs(path)
	for dir := range directoriesAbove(path) {
		isOwn := isKustomization(path) && dir == filepath.Dir(path)
		k, err := r.kustomizationIn(dir)
		if err != nil && isOwn {
			return false, inFile(path, err)
		}
		if k == nil || !isOwn && !slices.Contains(k.patches, absolute) {
			continue
		}
		if r.account.NotChecked++; !k.told {
			k.told = true
			r.leaveOut("kustomization "+k.dir,
				"not built, so patches are set aside, and whole manifests are judged as they are written",
				"Use -k DIR in place of -f.")
		}
		return true, nil
	}
	return false, nil
}

// kustomizationIn is nil if the directory has none.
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

// patchesOf takes an entry in either form, a path or an object with one, since kustomize has changed its mind.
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

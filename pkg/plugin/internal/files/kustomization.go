package files

import (
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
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
			r.leaveOut("the kustomization in "+k.dir,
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
	written, err := readKustomization(path)
	if err != nil {
		return nil, err
	}
	k := &kustomization{dir: dir}
	for _, patch := range slices.Concat(written.Patches, written.PatchesJson6902) {
		k.patches = append(k.patches, filepath.Join(absolute, patch.Path))
	}
	for _, patch := range written.PatchesStrategicMerge {
		k.patches = append(k.patches, filepath.Join(absolute, string(patch)))
	}
	r.kustomizations[absolute] = k
	return k, nil
}

func readKustomization(path string) (written types.Kustomization, err error) {
	text, err := readText(path, nil, maxYAMLBytes)
	if err != nil {
		return written, err
	}
	for d, err := range splitYAML(path, text) {
		if err != nil {
			return written, err
		}
		return written, yaml.Unmarshal(d.data, &written)
	}
	return written, nil
}

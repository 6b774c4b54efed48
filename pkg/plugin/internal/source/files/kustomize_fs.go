package files

import (
	"cmp"
	"os"
	"strings"
	"time"

	goyaml "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// kustomizeFS is the file system that kustomize reads from. It normalizes the encoding and the whitespace of manifests,
// and limits their size. It also adds originAnnotations to the buildMetadata of the root kustomization, because no
// build option makes kustomize record where each object came from.
type kustomizeFS struct {
	filesys.FileSystem
	root    string
	input   Input
	aliases aliasBudget
	// readErr is the last error from reading a file that exists. It is kept because kustomize reports an unreadable
	// kustomization as missing.
	readErr error
	// deadline is restarted after each file that is read, once any kustomization has referred to something remote.
	deadline  *time.Timer
	hasRemote bool
	// paths are the files that were read, in order.
	paths []string
}

func (k *kustomizeFS) ReadFile(path string) ([]byte, error) {
	text, err := k.read(path)
	if err != nil && k.Exists(path) && !k.IsDir(path) {
		k.readErr = readError(path, err)
	}
	if err == nil {
		k.paths = append(k.paths, path)
	}
	k.hasRemote = k.hasRemote || isKustomization(path) && remoteEntry().Match(text)
	if k.hasRemote {
		k.deadline.Reset(k.input.Timeout)
	}
	return text, err
}

// remoteEntry matches a list item or a path field that holds a URL or a short git address.
var remoteEntry = lazyregexp.New(`(?m)(^\s*-|[\[,]|\bpath:)\s*["']?([\w:]+://|git@|github\.com[/:])`)

func (k *kustomizeFS) read(path string) ([]byte, error) {
	text, err := readText(path, nil, maxYAMLBytes)
	if err := cmp.Or(err, k.input.checkNotSaveTarget(path)); err != nil {
		return nil, err
	}
	if HasManifestName(path) {
		text = []byte(whitespaceNormalizer.Replace(string(text)))
	}
	if err := k.checkAllAliases(string(text), isKustomization(path)); err != nil {
		return nil, err
	}
	info, _ := os.Stat(path)
	if root, _ := os.Stat(k.root); !os.SameFile(info, root) {
		return text, nil
	}
	var config types.Kustomization
	if err := config.Unmarshal(text); err != nil {
		return nil, err
	}
	config.BuildMetadata = append(config.BuildMetadata, types.OriginAnnotations)
	return yaml.Marshal(config)
}

// checkAllAliases returns an error if YAML aliases expand too far, because kustomize would follow them until its stack
// overflows. With inStrings it also checks the YAML inside string values, such as a kustomization's inline patches.
// Text that does not parse is left for kustomize to report.
func (k *kustomizeFS) checkAllAliases(text string, inStrings bool) error {
	if !strings.Contains(text, "&") {
		return nil
	}
	var checkStrings func(*goyaml.Node) error
	checkStrings = func(node *goyaml.Node) (err error) {
		for _, inner := range node.Content {
			err = cmp.Or(err, k.checkAllAliases(inner.Value, false), checkStrings(inner))
		}
		return err
	}
	decoder := goyaml.NewDecoder(strings.NewReader(text))
	for {
		var root goyaml.Node
		if decoder.Decode(&root) != nil {
			return nil
		}
		err := k.aliases.charge(&root)
		if err == nil && inStrings {
			err = checkStrings(&root)
		}
		if err != nil {
			return err
		}
	}
}

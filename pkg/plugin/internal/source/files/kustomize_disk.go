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

// tracingDisk gives kustomize manifests however they were saved. It has the root kustomization ask for each object's
// origin, which no option does.
type tracingDisk struct {
	filesys.FileSystem
	root    string
	input   Input
	aliases aliasBudget
	// refusal is kept, because kustomize reports a kustomization that cannot be read as absent.
	refusal error
	// deadline starts anew with each file that is read, once a kustomization has named something remote.
	deadline  *time.Timer
	hasRemote bool
}

func (d *tracingDisk) ReadFile(path string) ([]byte, error) {
	text, err := d.read(path)
	if err != nil && d.Exists(path) && !d.IsDir(path) {
		d.refusal = inFile(path, err)
	}
	d.hasRemote = d.hasRemote || isKustomization(path) && remoteEntry().Match(text)
	if d.hasRemote {
		d.deadline.Reset(d.input.Timeout)
	}
	return text, err
}

// remoteEntry is an item of a list, or a path, that is a URL or one of git's shorter addresses.
var remoteEntry = lazyregexp.New(`(?m)(^\s*-|[\[,]|\bpath:)\s*["']?([\w:]+://|git@|github\.com[/:])`)

func (d *tracingDisk) read(path string) ([]byte, error) {
	text, err := readText(path, nil, maxYAMLBytes)
	if err = cmp.Or(err, d.input.spare(path)); err != nil {
		return nil, err
	}
	if HasManifestName(path) {
		text = []byte(plainSpaces.Replace(string(text)))
	}
	if err := d.checkAllAliases(string(text), isKustomization(path)); err != nil {
		return nil, err
	}
	asked, _ := os.Stat(path)
	if root, _ := os.Stat(d.root); !os.SameFile(asked, root) {
		return text, nil
	}
	var k types.Kustomization
	if err := k.Unmarshal(text); err != nil {
		return nil, err
	}
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	return yaml.Marshal(k)
}

// checkAllAliases guards kustomize, which would follow them until its stack overflows. A kustomization has YAML in its
// strings too. What does not parse is left for kustomize to report.
func (d *tracingDisk) checkAllAliases(text string, inStrings bool) error {
	if !strings.Contains(text, "&") {
		return nil
	}
	var below func(*goyaml.Node) error
	below = func(node *goyaml.Node) (err error) {
		for _, inner := range node.Content {
			err = cmp.Or(err, d.checkAllAliases(inner.Value, false), below(inner))
		}
		return err
	}
	for decoder := goyaml.NewDecoder(strings.NewReader(text)); ; {
		var root goyaml.Node
		if decoder.Decode(&root) != nil {
			return nil
		}
		err := d.aliases.charge(&root)
		if err == nil && inStrings {
			err = below(&root)
		}
		if err != nil {
			return err
		}
	}
}

package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These end the names of a workload's files. No Kubernetes name has an underscore, so no two workloads share a file.
const (
	templateSuffix = ".yaml"
	hpaSuffix      = "_hpa.yaml"
	targetSuffix   = "_hpa-target.yaml"
	noteSuffix     = ".txt"
)

// fileStem returns the start of the names of a workload's files, such as "deployment_api".
func fileStem(workload kube.ObjectRef) string {
	return strings.ToLower(workload.Kind) + "_" + workload.Name
}

// file is one file in the directory of a namespace.
type file struct {
	name    string
	content []byte
	// target is set for a JSON patch, which does not name its object itself.
	target *types.Selector
}

func (f file) isPatch() bool { return !strings.HasSuffix(f.name, noteSuffix) }

// filesFor returns the patches that apply a workload's advice. If any step of it cannot be a patch, it returns a note
// with all steps instead, because a part of the advice can be worse than none.
func filesFor(facts *snapshot.Index, b *report.Backtest) []file {
	c := b.Advised()
	about := slices.Concat(b.Answer, []string{c.Caveat})
	patches, ok := patchesFor(facts, c)
	if !ok {
		about = append(about, "No patch can make all of this change. Take these steps in their order.")
	}
	for i, step := range c.Advice {
		about = append(about, words.Sentences(fmt.Sprintf("%d.", i+1), step.Text, step.Effect))
	}
	stem := fileStem(b.Workload)
	if !ok {
		return []file{{name: stem + noteSuffix, content: prose("", about)}}
	}
	for i := range patches {
		patches[i].name = stem + patches[i].name
		patches[i].content = append(prose("# ", about), patches[i].content...)
	}
	return patches
}

// prose wraps paragraphs into lines that each start with the prefix.
func prose(prefix string, paragraphs []string) (wrapped []byte) {
	const width = 100
	for _, paragraph := range slicex.Filter(paragraphs, func(p string) bool { return p != "" }) {
		for _, line := range text.Wrap(report.Printable(paragraph), width) {
			wrapped = append(wrapped, prefix+line+"\n"...)
		}
	}
	return wrapped
}

// patchesFor returns the patches for a candidate, with only the suffix as their names. ok is false if a step cannot be
// a patch.
func patchesFor(facts *snapshot.Index, c *report.Candidate) (patches []file, ok bool) {
	var hpa *snapshot.HPA
	var ofHPA report.NewSettings
	for _, step := range c.Advice {
		switch s := step.Change; {
		case s == nil || !isInManifests(step.ManagedBy):
			return nil, false
		case s.Object.Kind == snapshot.HPAKind.Kind:
			hpa = facts.HPAs[slices.IndexFunc(facts.HPAs, func(h *snapshot.HPA) bool { return h.ID() == s.Object })]
			ofHPA.Add(*s)
		default:
			patch, ok := templatePatch(facts.Workload(s.Object), s.Containers)
			if !ok {
				return nil, false
			}
			patches = append(patches, patch)
		}
	}
	if hpa == nil {
		return patches, true
	}
	more, ok := hpaPatches(hpa, setting.Change{
		Min: ofHPA.MinReplicas, Max: ofHPA.MaxReplicas, Target: ofHPA.TargetUtilization,
		UpWindow: (*snapshot.Seconds)(ofHPA.UpWindow), DownWindow: (*snapshot.Seconds)(ofHPA.DownWindow),
		Resources: setting.Resources{Container: ofHPA.MetricContainer},
	}, facts.Minor())
	return append(patches, more...), ok
}

// isInManifests reports whether settings are written in manifests, given what manages them. That may be nil.
func isInManifests(m *report.ManagedBy) bool {
	return m == nil || managedby.Of(&snapshot.ManagedBy{Tool: m.Tool, Source: m.Source}).AppliesManifests
}

// templatePatch returns the patch of a workload's template. The workload is nil if it was not read.
func templatePatch(w *snapshot.Workload, containers []report.ContainerChange) (_ file, ok bool) {
	if w == nil {
		return file{}, false
	}
	spec := advise.TemplatePatch(w, slicex.Map(containers, func(c report.ContainerChange) setting.Resources {
		return setting.Resources{Container: c.Name, Request: c.Request, Limit: c.Limit}
	}))
	if spec == nil {
		return file{}, false
	}
	kind, _ := snapshot.BuiltInOf(w.Ref)
	content, err := mergePatch(kind.Group+"/"+kind.Version, w.ID(), spec)
	return file{name: templateSuffix, content: content}, err == nil
}

// hpaPatches returns the patches of an HPA, for the API version that its manifest has.
func hpaPatches(hpa *snapshot.HPA, c setting.Change, minor int) (patches []file, ok bool) {
	const v1, v2beta1 = "autoscaling/v1", "autoscaling/v2beta1"
	version := cmp.Or(hpa.ManifestVersion, "autoscaling/"+advise.HPAVersion(minor))
	if version == v2beta1 || version == v1 && (c.UpWindow != nil || c.DownWindow != nil) {
		return nil, false
	}
	specs := []json.RawMessage{c.HPAPatch()}
	switch {
	case c.Target == nil:
	case version == v1:
		specs = append(specs, fmt.Appendf(nil, `{"spec":{"targetCPUUtilizationPercentage":%d}}`, *c.Target))
	case len(hpa.Metrics) == 1:
		metric := hpa.Metrics[0]
		metric.Target.Utilization = c.Target
		specs = append(specs, advise.MetricsPatch(metric))
	default:
		// A merge patch would replace the whole list of metrics, so the target gets a JSON patch of its own.
		content, err := yaml.JSONToYAML(advise.TargetPatch(hpa, c))
		if err != nil {
			return nil, false
		}
		patches = append(patches, file{targetSuffix, content, selectorOf(hpa.ID())})
	}
	content, err := mergePatch(version, hpa.ID(), specs...)
	return append(patches, file{name: hpaSuffix, content: content}), err == nil
}

func selectorOf(o kube.ObjectRef) *types.Selector {
	id := resid.NewResIdWithNamespace(resid.Gvk{Kind: o.Kind}, regexp.QuoteMeta(o.Name), o.Namespace)
	return &types.Selector{ResId: id}
}

// mergePatch returns a strategic merge patch as kustomize takes it: the object's identity, and the fields of the
// given patches. Those must not share a field of the spec.
func mergePatch(apiVersion string, o kube.ObjectRef, parts ...json.RawMessage) ([]byte, error) {
	type metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	}
	patch := struct {
		metav1.TypeMeta
		Metadata metadata                   `json:"metadata"`
		Spec     map[string]json.RawMessage `json:"spec,omitempty"`
	}{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: o.Kind}, Metadata: metadata{o.Name, o.Namespace}}
	for _, part := range parts {
		if err := json.Unmarshal(part, &patch); err != nil {
			return nil, err
		}
	}
	return yaml.Marshal(patch)
}

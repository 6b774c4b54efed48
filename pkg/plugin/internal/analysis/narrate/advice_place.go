package narrate

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func PlaceText(a advise.Advice) string {
	scene := a.Simulation.Before.Workload
	var sentences []string
	switch w := scene.Facts; {
	case a.Place == advise.InStaticPod:
		return "It is a static pod: edit its manifest on the node."
	case a.Place == advise.InBarePod:
		return "It is a bare pod: change its manifest and create it again."
	case a.Place == advise.InUnreadWorkload:
		return "Name " + scene.Own[0].TopOwner().TypeName() + " to get the command."
	case !a.Change.EditsPods() || a.Kind == advise.Resize || a.Place == advise.Nowhere:
	case w != nil && w.TemplateFrom != nil && w.Kind != "Job":
		sentences = append(sentences, "Its template is that of "+w.TemplateFrom.String()+".")
	case a.Place == advise.InOwner && a.Source == nil:
		sentences = append(sentences, "Change it in the template of "+scene.Object.String()+".")
	}
	return words.Sentences(append(sentences, slicex.Map(a.Injected, injectedText)...)...)
}

func injectedText(i advise.Injected) string {
	if i.Mesh == nil {
		return "Container " + i.Container + " is injected, so the template is the wrong place: " +
			"set it in the injector's settings or annotations."
	}
	settings := slicex.Map(i.Annotations, func(a advise.Annotation) string { return a.Key + "=" + a.Value })
	text := i.Mesh.Name + " injects it, so that is the template's " +
		words.Pick(len(settings), "annotation ", "annotations ") + words.All(settings, "and")
	if i.Mesh.MemoryRequest != "" && len(settings) > 1 {
		text += ": any one alone drops the mesh's other defaults"
	}
	return text + "."
}

func SourceText(s *advise.Source) string {
	if s.Owner.OutOfReach {
		return s.Owner.Note
	}
	text := "Change it in " + sourceName(s.ManagedBy, words.All(s.Fields, "and"))
	if s.Owner.Conflicts {
		text += ", because a direct change would make the next helm upgrade fail on a conflict"
	} else if s.Tool != "" {
		text += ", because " + s.Tool + " would undo a direct change"
	}
	var above string
	if s.Above != nil {
		above = "That comes from " + sourceName(*s.Above, managedby.Of(s.Above).Field(managedby.Any, "")) + " in turn."
	}
	return words.Sentences(text+".", s.Owner.Note, above)
}

// sourceName is "the values of HelmRelease flux-system/shop".
func sourceName(m snapshot.ManagedBy, field string) string {
	if m.Source == "" {
		return "its source"
	}
	name := m.Source
	if cut := strings.LastIndex(name, " ") + 1; m.Namespace != "" {
		name = name[:cut] + m.Namespace + "/" + name[cut:]
	}
	return strings.TrimPrefix(field+" of "+name, " of ")
}

package narrate

import (
	"cmp"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// adviceForFixes converts simulated fixes into advice. The recommended way to apply each fix comes first. If a tool
// such as Helm manages the object, that way is to change the source, and any direct kubectl command follows at the end.
// remedy is the text for a fix that has none of its own.
func adviceForFixes(fixes []advise.Advice, remedy string) []report.Advice {
	var recommended, alternatives []report.Advice
	var lastSource string // Consecutive fixes with the same source name it only once.
	for _, a := range fixes {
		text := words.Sentences(cmp.Or(a.Text().Step, remedy), PlaceText(a))
		direct := AdviceView(a)
		direct.Text, direct.Effect = text, describeEffect(a)
		direct.Also = a.Also && len(recommended) > 0
		if a.Source == nil {
			recommended = append(recommended, direct)
			continue
		}
		atSource := report.Advice{Text: text, Effect: direct.Effect, Change: direct.Change, ManagedBy: direct.ManagedBy}
		source := SourceText(a.Source)
		if source != lastSource {
			lastSource = source
			atSource.Text = words.Sentences(text, source)
			if a.Command != "" {
				direct.Text = "Until the next helm upgrade, change it directly."
				alternatives = append(alternatives, direct)
			}
		}
		recommended = append(recommended, atSource)
	}
	return append(recommended, alternatives...)
}

// PlaceText explains where to make a change if the workload's own template is not the place, as for a static pod, a
// bare pod or an injected container. It returns "" if there is nothing to explain.
func PlaceText(a advise.Advice) string {
	workload := a.Simulation.Before.Workload
	facts := workload.Facts
	var sentences []string
	switch {
	case a.Place == advise.InStaticPod:
		return "It is a static pod: edit its manifest on the node."
	case a.Place == advise.InBarePod:
		return "It is a bare pod: change its manifest and create it again."
	case a.Place == advise.InUnreadWorkload:
		return "Name " + workload.Own[0].TopOwner().TypeName() + " to get the command."
	case !a.Change.EditsPods() || a.Kind == advise.Resize || a.Place == advise.Nowhere:
		// These changes do not edit a pod template.
	case facts != nil && facts.TemplateFrom != nil && facts.Kind != "Job":
		sentences = append(sentences, "Its template is that of "+facts.TemplateFrom.String()+".")
	case a.Place == advise.InOwner && a.Source == nil:
		sentences = append(sentences, "Change it in the template of "+workload.Object.String()+".")
	}
	return words.Sentences(append(sentences, slicex.Map(a.Injected, injectedText)...)...)
}

// injectedText explains how to change an injected container. For a known service mesh, it names the annotations to set.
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

// SourceText tells the user to make a change in the source that manages the object, such as Helm values or a Git
// repository, and explains what would go wrong with a direct change.
func SourceText(s *advise.Source) string {
	if s.Owner.SourceNotEditable {
		return s.Owner.Note
	}
	text := "Change it in " + sourceName(s.ManagedBy, words.All(s.Fields, "and"))
	if s.Owner.Conflicts {
		text += ", because a direct change would make the next helm upgrade fail on a conflict"
	} else if s.Tool != "" {
		text += ", because " + s.Tool + " would undo a direct change"
	}
	var above string
	if s.Parent != nil {
		field := managedby.Of(s.Parent).Field(managedby.Any, "")
		above = "That comes from " + sourceName(*s.Parent, field) + " in turn."
	}
	return words.Sentences(text+".", s.Owner.Note, above)
}

// sourceName names a field in the source that manages an object, such as "the values of HelmRelease flux-system/shop".
// field may be empty.
func sourceName(m snapshot.ManagedBy, field string) string {
	if m.Source == "" {
		return "its source"
	}
	name := m.Source
	if m.Namespace != "" {
		afterKind := strings.LastIndex(name, " ") + 1
		name = name[:afterKind] + m.Namespace + "/" + name[afterKind:]
	}
	return words.If(field != "", field+" of ") + name
}

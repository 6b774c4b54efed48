package check

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Finding is a check's verdict on one subject.
type Finding struct {
	Severity report.Severity
	// Container is set where it is about only one.
	Container string
	// Weight picks the worst among the pods of a workload that share the finding.
	Weight  float64
	Figures Figures

	// Preempts says that no other check of the subject has any meaning.
	Preempts bool
	// OnlyLacksPods says that all it finds is that the workload has none.
	OnlyLacksPods bool

	// Registry.Run fills in the rest.
	Check  *Check
	Object kube.ObjectRef
	// Pod is the subject, if that is a pod. Pods names all of a workload's that have the finding, worst first.
	Pod  *measure.Pod
	Pods []string
	// HPA is the subject, if that is an HPA.
	HPA *measure.HPA
	// AdmissionFailure is the subject, if that is a workload's refused pods. HPA is then the one that scales it, or nil.
	AdmissionFailure *measure.AdmissionFailure
	// Cause is the finding whose fix ends this one too, or nil. Only a replay can tell, so advise sets it.
	Cause *Finding
}

func (f *Finding) setSubject(subject Subject) {
	f.Object = subject.ID()
	switch s := subject.(type) {
	case *measure.Pod:
		f.Pod = s
		if s.View.Template && s.View.Workload != nil {
			f.Object = *s.View.Workload // The pod only stands for its workload's template.
		}
	case *measure.HPA:
		f.HPA = s
	case *measure.AdmissionFailure:
		f.AdmissionFailure = s
	}
}

// Workload returns the workload or the bare pod that the finding is about. It is zero for any other subject, such as
// a node.
func (f *Finding) Workload() kube.ObjectRef {
	switch {
	case f.AdmissionFailure != nil:
		return f.AdmissionFailure.ID()
	case f.HPA != nil:
		return f.HPA.TargetID()
	case f.Pod != nil:
		return f.Pod.TopOwner().In(f.Pod.Namespace)
	}
	return kube.ObjectRef{}
}

// Figures are what a check found.
type Figures interface {
	Describe() Text
}

// Text is how a finding reads.
type Text struct {
	// Headline is a few words for the opening answer, or for a table's cell.
	Headline string
	// Lead, if set, follows the subject's name to open the answer to a paste: the verdict, with its cause.
	Lead string
	// Caveat follows "But" in the opening answer, where the HPA's decision alone would sound calm.
	Caveat  string
	Summary string
	// Symptom is the finding in a short sentence, for below its cause. Without one the summary stands in.
	Symptom  string
	Evidence []string
	// Together, if set, lets many findings of one check be told as a list.
	Together *report.Together
	// Remedy is general advice that gives way to a fix that was replayed. Advice stays as an alternative to any
	// fix, and Also goes with it.
	Remedy, Also string
	Advice       []string
}

// Findings are worst first, once Registry.Run has returned them.
type Findings []*Finding

func Info(figures Figures) Findings    { return Findings{{Severity: report.Info, Figures: figures}} }
func Warning(figures Figures) Findings { return Findings{{Severity: report.Warning, Figures: figures}} }
func critical(figures Figures) Findings {
	return Findings{{Severity: report.Critical, Figures: figures}}
}

func (fs Findings) Preempting() Findings {
	fs[0].Preempts = true
	return fs
}

// Merge joins lists, worst first. It keeps their order among findings of one severity.
func Merge(lists ...Findings) Findings {
	merged := slices.Concat(lists...)
	slices.SortStableFunc(merged, func(x, y *Finding) int { return WorseFirst(x.Severity, y.Severity) })
	return merged
}

// WorseFirst orders severities.
func WorseFirst(x, y report.Severity) int { return cmp.Compare(y.Rank(), x.Rank()) }

// Worst is empty if there are none.
func (fs Findings) Worst() report.Severity {
	if len(fs) == 0 {
		return ""
	}
	return fs[0].Severity
}

// Alarms are the warnings and the critical findings.
func (fs Findings) Alarms() Findings {
	return fs.Where(func(f *Finding) bool { return f.Severity.Alarming() })
}

// Causes are what the alarms come from, worst first: each is an alarm itself, or behind one.
func (fs Findings) Causes() (causes Findings) {
	seen := map[*Finding]bool{}
	for _, f := range fs.Alarms() {
		if cause := cmp.Or(f.Cause, f); !seen[cause] {
			seen[cause], causes = true, append(causes, cause)
		}
	}
	return causes
}

// Where keeps some of the findings.
func (fs Findings) Where(keep func(*Finding) bool) (kept Findings) {
	for _, f := range fs {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// Has reports whether any is from the check.
func (fs Findings) Has(check *Check) bool {
	return slices.ContainsFunc(fs, func(f *Finding) bool { return f.Check == check })
}

// IDs names each kind of finding once.
func (fs Findings) IDs() (ids []report.FindingID) {
	for _, f := range fs {
		if !slices.Contains(ids, f.Check.ID) {
			ids = append(ids, f.Check.ID)
		}
	}
	return ids
}

package check

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Finding is a check's verdict on one subject.
type Finding struct {
	Severity report.Severity
	// Container is set if the finding is about only one container.
	Container string
	// Weight ranks the pods of a workload that have the same finding. The pod with the highest weight is the worst.
	Weight  float64
	Figures Figures

	// Preempts is true if this finding makes the other checks of the subject meaningless, so that their findings are
	// dropped.
	Preempts bool
	// OnlyLacksPods is true if the finding says only that the workload has no pods.
	OnlyLacksPods bool

	// Check is the check that produced the finding, and Object is the object that the finding is reported on.
	// Registry.Run sets both, and also the field below that matches the type of the subject.
	Check  *Check
	Object kube.ObjectRef
	// Pod is the subject, if the subject is a pod.
	Pod *measure.Pod
	// Pods names all pods of the workload that have the finding, worst first.
	Pods []string
	// HPA is the subject, if the subject is an HPA. For an admission failure it is the workload's HPA, or nil.
	HPA *measure.HPA
	// AdmissionFailure is the subject, if the subject is a workload whose pods are refused.
	AdmissionFailure *measure.AdmissionFailure
	// Timeline is the history that shows the finding, or nil. When is the time in it for which the finding held, if the
	// check measures that.
	Timeline *timeline.Timeline
	When     *report.When
	// Past is true if only the history shows the finding.
	Past bool

	// Investigate is a step that shows more about the finding, or nil. A feature sets it.
	Investigate *report.Advice

	// Cause is the finding whose fix also ends this finding, or nil. Package advise sets it, because only a simulation
	// of the fix can show that.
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
	case f.Timeline != nil && f.Timeline.NewestPod != nil:
		return f.Timeline.NewestPod.TopOwner().In(f.Timeline.Namespace)
	}
	return kube.ObjectRef{}
}

// InAnswer reports whether the answer already reports the finding. The answer about a pasted pod never does: it only
// gives the pod's figures, and leaves it to the findings to explain them.
func (f *Finding) InAnswer() bool {
	pastedPod := f.Pod != nil && f.Pod.Origin == snapshot.Pasted
	return f.Check.InAnswer && !pastedPod
}

// IsIgnored reports whether the user has asked to ignore this kind of finding, either everywhere or for its workload.
func (f *Finding) IsIgnored(facts *snapshot.Index) bool {
	objects := []kube.ObjectRef{f.Object, f.Workload()}
	if f.HPA != nil {
		objects = append(objects, f.HPA.TargetID())
	}
	if f.Pod != nil && f.Pod.Workload() != nil {
		objects = append(objects, f.Pod.Workload().In(f.Pod.Namespace))
	}
	return slices.ContainsFunc(objects, func(o kube.ObjectRef) bool { return facts.IsIgnored(string(f.Check.ID), o) })
}

// Figures holds the facts that led to a finding, and gives them as words and as data.
type Figures interface {
	// Describe returns the finding in words.
	Describe() Text
	// Data returns each measured number and setting that the summary or the evidence quotes.
	Data() report.FindingFigures
}

// Text is a finding in words.
type Text struct {
	// Headline is a few words for the opening answer, or for a cell of a table.
	Headline string
	// Lead, if it is set, gives the verdict and its cause. It follows the subject's name in the first sentence of the
	// answer to pasted text.
	Lead string
	// Caveat follows "But" in the opening answer, where the HPA's decision alone would suggest that all is well.
	Caveat string
	// Predicate says what the pod does, as the rest of a sentence whose subject is the pod, such as "uses 200m.". It is
	// empty if the summary does not begin with the pod.
	Predicate string
	// Summary is the finding in a few sentences. If Predicate is set, Summary has only the sentences that follow it,
	// and SummaryAbout returns the whole.
	Summary string
	// Symptom is the finding in one short sentence, which is shown below the finding that causes it. If it is empty,
	// the whole summary is shown instead.
	Symptom  string
	Evidence []string
	// Together, if it is set, allows many findings of one check to be reported as a single list.
	Together *report.Together
	// Remedy is general advice, which is replaced by a simulated fix if there is one.
	Remedy string
	// Also is advice that is given in addition to the fix.
	Also string
	// Advice lists alternatives, which are shown whether or not there is a simulated fix.
	Advice []string
}

// SummaryAbout returns the whole summary. If that begins with the pod, it calls the pod subject, such as "The pod".
func (t Text) SummaryAbout(subject string) string {
	if t.Predicate == "" {
		return t.Summary
	}
	return words.Sentences(subject, t.Predicate, t.Summary)
}

// beginSummary begins the summary with a sentence about a subject. An empty subject stands for the pod.
func (t *Text) beginSummary(subject, predicate string) {
	if subject == "" {
		t.Predicate = predicate
		return
	}
	t.Summary = subject + " " + predicate
}

// containerSubject returns a container as the subject of a sentence. It returns "" if there is no container, which
// beginSummary takes for the pod.
func containerSubject(container string) string {
	return words.If(container != "", "Container "+container)
}

// Findings is a list of findings. The lists that Registry.Run and Merge return are ordered worst first.
type Findings []*Finding

// Info returns a list with one finding of severity info.
func Info(figures Figures) Findings { return Findings{{Severity: report.Info, Figures: figures}} }

// Warning returns a list with one finding of severity warning.
func Warning(figures Figures) Findings { return Findings{{Severity: report.Warning, Figures: figures}} }

func critical(figures Figures) Findings {
	return Findings{{Severity: report.Critical, Figures: figures}}
}

// Preempting sets Preempts on the first finding, and returns the list.
func (fs Findings) Preempting() Findings {
	fs[0].Preempts = true
	return fs
}

// Merge joins the lists into one, ordered worst first. Findings of the same severity keep their order.
func Merge(lists ...Findings) Findings {
	merged := slices.Concat(lists...)
	slices.SortStableFunc(merged, func(x, y *Finding) int { return WorseFirst(x.Severity, y.Severity) })
	return merged
}

// WorseFirst compares two severities for sorting, so that the worse one comes first.
func WorseFirst(x, y report.Severity) int { return cmp.Compare(y.Rank(), x.Rank()) }

// Worst returns the severity of the first finding in an ordered list, or an empty severity if the list is empty.
func (fs Findings) Worst() report.Severity {
	if len(fs) == 0 {
		return ""
	}
	return fs[0].Severity
}

// Alarms returns the warnings and the critical findings.
func (fs Findings) Alarms() Findings {
	return fs.Where(func(f *Finding) bool { return f.Severity.Alarming() })
}

// Causes returns the root cause of each alarm, once each and in the order of the alarms. An alarm without a Cause is
// its own root cause.
func (fs Findings) Causes() (causes Findings) {
	seen := map[*Finding]bool{}
	for _, f := range fs.Alarms() {
		if cause := cmp.Or(f.Cause, f); !seen[cause] {
			seen[cause] = true
			causes = append(causes, cause)
		}
	}
	return causes
}

// Where returns the findings for which keep returns true.
func (fs Findings) Where(keep func(*Finding) bool) Findings { return slicex.Filter(fs, keep) }

// Has reports whether any of the findings comes from the check.
func (fs Findings) Has(check *Check) bool {
	return slices.ContainsFunc(fs, func(f *Finding) bool { return f.Check == check })
}

// IDs returns the ids of the findings, without duplicates.
func (fs Findings) IDs() (ids []report.FindingID) {
	for _, f := range fs {
		if !slices.Contains(ids, f.Check.ID) {
			ids = append(ids, f.Check.ID)
		}
	}
	return ids
}

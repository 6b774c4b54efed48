package diff

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// aspect says what a setting is about. It decides which changed line a finding points at.
type aspect int

const (
	ofRequest aspect = iota
	ofLimit
	ofReplicas
	// ofScaling is any other setting that decides the CPU of the pods, or their number.
	ofScaling
	// ofAdmission is a setting that matters to CPU only if it gets the pods refused or moves the HPA, as memory can.
	ofAdmission
)

// value is one setting of an object, in words. Two values are the same setting if they have the same name and
// container.
type value struct {
	name, container string
	text            string
	aspect          aspect
	// path leads to the setting in a manifest, from the container if there is one.
	path []string
}

// difference is a setting whose live value is not that of the files.
type difference struct {
	report.Difference
	aspect aspect
}

// unset stands for a setting that an object does not have.
const unset = "none"

// liveValues returns the settings of a live object. If there are none because its list was not read, it returns each
// setting of the manifest as unknown.
func liveValues(live *snapshot.Index, list snapshot.List, was, is []value) []value {
	if was != nil || live.Covering(list) != nil {
		return was
	}
	return slicex.Map(is, func(v value) value {
		if v.text != unset {
			v.text = "unknown"
		}
		return v
	})
}

// differences compares the settings of a live object with those of its manifest, which is in the files under that id.
func differences(files *snapshot.Index, id kube.ObjectRef, was, is []value) (all []difference) {
	indexIn := func(values []value, v value) int {
		return slices.IndexFunc(values, func(other value) bool {
			return other.name == v.name && other.container == v.container
		})
	}
	add := func(v value, before, after string) {
		if before == after {
			return
		}
		d := report.Difference{Object: id, Container: v.container, Setting: v.name, Before: before, After: after}
		if locate := files.Input.Written[id].Locate; locate != nil {
			place := locate(snapshot.Field{Container: v.container, Path: v.path})
			d.Source = &report.Place{File: place.File, Line: place.Line}
		}
		all = append(all, difference{d, v.aspect})
	}
	for _, v := range is {
		if i := indexIn(was, v); i >= 0 {
			add(v, was[i].text, v.text)
		} else {
			add(v, unset, v.text)
		}
	}
	for _, v := range was {
		if indexIn(is, v) < 0 {
			add(v, v.text, unset)
		}
	}
	return all
}

func touchesCPU(d difference) bool { return d.aspect != ofAdmission }

func viewsOf(all []difference) []report.Difference {
	return slicex.Map(all, func(d difference) report.Difference { return d.Difference })
}

// blame returns the line of the difference that most likely brings a finding, or nil if there is no difference.
func blame(f *check.Finding, candidates []difference) *report.Place {
	if len(candidates) == 0 {
		return nil
	}
	container, wanted := f.Container, ofRequest
	var refuser string
	switch {
	case f.Check == replicasReset:
		wanted = ofReplicas
	case isAboutLimit(f):
		wanted = ofLimit
	case f.AdmissionFailure != nil:
		refusal := f.AdmissionFailure.Refusal
		container, wanted, refuser = refusal.Container, aspectOf(refusal), refusal.Name
	}
	likelihood := func(d difference) (score int) {
		isPolicy := d.Object.Kind == quotaKind || d.Object.Kind == limitRangeKind
		// Each sign outweighs all of those after it.
		for _, sign := range []bool{
			container != "" && d.Container == container, d.aspect == wanted, !isPolicy && touchesCPU(d),
			d.aspect == ofScaling, isPolicy && d.Object.Name == refuser,
		} {
			score *= 2
			if sign {
				score++
			}
		}
		return score
	}
	return slices.MaxFunc(candidates, func(x, y difference) int { return likelihood(x) - likelihood(y) }).Source
}

// aspectOf returns the kind of setting for which a pod is refused.
func aspectOf(r *admission.Refusal) aspect {
	resource, ofLimits := r.Resource, r.Field == admission.Limit
	if len(r.Shortfalls) > 0 {
		resource, ofLimits = r.Shortfalls[0].Key.Charges()
	}
	switch {
	case resource == snapshot.Memory:
		return ofAdmission
	case resource == snapshot.Pods:
		return ofReplicas
	case ofLimits:
		return ofLimit
	}
	return ofRequest
}

package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

const (
	// MaxFigure is the largest amount that is accepted, so that sums and percentages cannot overflow. It is a million
	// cores in nanocores.
	MaxFigure = 1_000_000_000_000_000
	// MaxThousandths is the larger bound for memory and for an HPA's metrics, in thousandths. It is close to the
	// largest int64, which is the type that the HPA controller computes with.
	MaxThousandths = 9_223_372_036_854_000_000
)

// Validate returns an error for facts that no API server would have accepted. Such facts can only come from files.
func (s *Snapshot) Validate() error {
	if slices.Contains(s.Pods, nil) || slices.Contains(s.HPAs, nil) || slices.Contains(s.Workloads, nil) ||
		slices.Contains(s.Nodes, nil) || slices.Contains(s.VPAs, nil) || slices.Contains(s.ScaledObjects, nil) ||
		slices.Contains(s.LimitRanges, nil) || slices.Contains(s.Quotas, nil) {
		return errors.New("a list holds null instead of an object")
	}
	for _, pod := range s.Pods {
		if err := pod.Validate(); err != nil {
			return fmt.Errorf("pod %q: %w", pod.Name, err)
		}
	}
	for _, w := range s.Workloads {
		if err := w.Validate(); err != nil {
			return fmt.Errorf("%s %q: %w", w.Kind, w.Name, err)
		}
	}
	for _, hpa := range s.HPAs {
		if err := hpa.Validate(); err != nil {
			return fmt.Errorf("HPA %q: %w", hpa.Name, err)
		}
	}
	for _, node := range s.Nodes {
		if err := node.Validate(); err != nil {
			return fmt.Errorf("node %q: %w", node.Name, err)
		}
	}
	if s.Manifests != nil {
		if err := s.Manifests.Validate(); err != nil {
			return fmt.Errorf("manifests: %w", err)
		}
	}
	return cmp.Or(validateEach(s.VPAs), validateEach(s.LimitRanges), validateEach(s.Quotas),
		s.ControlPlane.validate(), s.History.validate(), s.Watch.validate(), s.Inspection.validate())
}

func validateEach[T interface{ Validate() error }](objects []T) error {
	for _, object := range objects {
		if err := object.Validate(); err != nil {
			return err
		}
	}
	return nil
}

var errAmount = errors.New("an amount is negative or too large")

// inRange reports whether each amount is nil or between zero and MaxFigure.
func inRange(amounts ...*int64) bool {
	outOfRange := func(amount *int64) bool { return amount != nil && (*amount < 0 || *amount > MaxFigure) }
	return !slices.ContainsFunc(amounts, outOfRange)
}

// inSignedRange reports whether each figure is nil or between -bound and bound. It is for measurements, which a faulty
// source can report as negative.
func inSignedRange(bound int64, figures ...*int64) bool {
	beyond := func(figure *int64) bool { return figure != nil && (*figure < -bound || *figure > bound) }
	return !slices.ContainsFunc(figures, beyond)
}

// figuresInRange reports whether every int, int64 and float64 inside v is between zero and MaxFigure.
func figuresInRange(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Float64:
		return v.Float() >= 0 && v.Float() <= MaxFigure
	case reflect.Int, reflect.Int64:
		return v.Int() >= 0 && v.Int() <= MaxFigure
	case reflect.Pointer:
		return v.IsNil() || figuresInRange(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			if !figuresInRange(v.Index(i)) {
				return false
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanInterface() && !figuresInRange(v.Field(i)) {
				return false
			}
		}
	default:
	}
	return true
}

// valid reports whether all the amounts are in range. Nil resources are valid.
func (r *Resources) valid() bool {
	memoryInRange := func(bytes *float64) bool { return bytes == nil || *bytes >= 0 && *bytes <= MaxThousandths/1000 }
	return r == nil || inRange(r.Request, r.Limit) && memoryInRange(r.MemoryRequest) && memoryInRange(r.MemoryLimit)
}

func (s *PodSpec) validate() error {
	for _, c := range s.Containers {
		if !c.valid() || !inRange(c.Allocated) || !c.InForce.valid() || c.Adjusted != nil && !c.Adjusted.Was.valid() {
			return fmt.Errorf("container %q: %w", c.Name, errAmount)
		}
		if !c.Pressure.Valid() {
			return fmt.Errorf("pressure of container %q: %w", c.Name, errAmount)
		}
		if c.Runtime != nil && !inRange(&c.Runtime.Count) {
			return fmt.Errorf("%s of container %q: %w", c.Runtime.Setting, c.Name, errAmount)
		}
	}
	if !s.Overhead.valid() || s.PodLevel != nil && (!s.PodLevel.valid() || !s.PodLevel.InForce.valid()) {
		return errAmount
	}
	return nil
}

// Validate returns an error if any of the pod's amounts is out of range.
func (p *Pod) Validate() error {
	for _, sample := range slices.Concat(p.Earlier, p.Usage) {
		for _, c := range sample.Containers {
			if !inSignedRange(MaxThousandths, c.Nanocores) || !inSignedRange(MaxFigure, c.Millicores) ||
				!inSignedRange(MaxThousandths/1000, c.MemoryBytes) {
				return fmt.Errorf("usage of container %q: %w", c.Name, errAmount)
			}
		}
	}
	for _, cgroup := range p.Cgroups() {
		if !figuresInRange(reflect.ValueOf(cgroup)) {
			return fmt.Errorf("kubelet counters: %w", errAmount)
		}
	}
	if !inRange(p.Provisioned) || !p.Pressure.Valid() {
		return errAmount
	}
	return p.validate()
}

// Validate returns an error if the workload's replica count, selector or template is invalid.
func (w *Workload) Validate() error {
	if w.DesiredPods() != nil && *w.DesiredPods() < 0 {
		return errors.New("replicas is negative")
	}
	if _, err := labels.Parse(w.Selector); err != nil {
		return fmt.Errorf("selector: %w", err)
	}
	if w.Template == nil {
		return nil
	}
	return w.Template.validate()
}

// Validate returns an error if the HPA's replica range or its metric targets are invalid.
func (h *HPA) Validate() error {
	if h.Min < 0 || h.Max < max(h.Min, 1) {
		return fmt.Errorf("minReplicas %d and maxReplicas %d are not a range", h.Min, h.Max)
	}
	if len(h.Metrics) == 0 {
		return errors.New("it has no metrics")
	}
	for _, m := range h.Metrics {
		negative := func(target *int64) bool { return target != nil && *target < 0 }
		if !inRange(m.Target.Utilization) || negative(m.Target.AverageMilli) || negative(m.Target.TotalMilli) {
			return fmt.Errorf("target of %s: %w", m.Name, errAmount)
		}
	}
	return nil
}

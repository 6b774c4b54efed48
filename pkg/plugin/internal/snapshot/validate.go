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
	// MaxFigure bounds an amount, so that sums and percentages cannot overflow. It is a million cores in nanocores.
	MaxFigure = 1_000_000_000_000_000
	// MaxThousandths bounds memory and an HPA's metrics instead. It is about as much as its controller can hold.
	MaxThousandths = 9_223_372_036_854_000_000
)

// Validate rejects what no API server would have accepted. Only files can hold such facts.
func (s *Snapshot) Validate() error {
	if slices.Contains(s.Pods, nil) || slices.Contains(s.HPAs, nil) || slices.Contains(s.Workloads, nil) ||
		slices.Contains(s.Nodes, nil) || slices.Contains(s.VPAs, nil) || slices.Contains(s.ScaledObjects, nil) ||
		slices.Contains(s.LimitRanges, nil) || slices.Contains(s.Quotas, nil) {
		return errors.New("a list holds null in place of an object")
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
		s.ControlPlane.validate(), s.History.validate(), s.Watch.validate())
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

func inRange(amounts ...*int64) bool {
	outOfRange := func(amount *int64) bool { return amount != nil && (*amount < 0 || *amount > MaxFigure) }
	return !slices.ContainsFunc(amounts, outOfRange)
}

// within is for what was measured, which may be negative.
func within(most int64, figures ...*int64) bool {
	beyond := func(figure *int64) bool { return figure != nil && (*figure < -most || *figure > most) }
	return !slices.ContainsFunc(figures, beyond)
}

// figuresInRange checks every number inside a value that holds only amounts.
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

// valid is true of absent resources.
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

// Validate checks a pod's amounts.
func (p *Pod) Validate() error {
	for _, sample := range slices.Concat(p.Earlier, p.Usage) {
		for _, c := range sample.Containers {
			if !within(MaxThousandths, c.Nanocores) || !within(MaxFigure, c.Millicores) ||
				!within(MaxThousandths/1000, c.MemoryBytes) {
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

// Validate checks a workload's count, selector and template.
func (w *Workload) Validate() error {
	if w.Wanted() != nil && *w.Wanted() < 0 {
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

// Validate checks an HPA's bounds and targets.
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

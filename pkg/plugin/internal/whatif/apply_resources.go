package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (s Scene) setResources(r Resources) (err error) {
	if r.Request == nil && r.Limit == nil {
		return nil
	}
	if r.Container, err = containerIn(s.Spec(), r.Container); err != nil {
		return err
	}
	for _, pod := range s.Own {
		was := cpu.SchedulerRequest(pod)
		if err := r.applyTo(&pod.PodSpec); err != nil {
			return err
		}
		if !ptr.Equal(was, cpu.SchedulerRequest(pod)) {
			pod.Unschedulable, pod.Resize = nil, nil
		}
	}
	if template := s.Template(); template != nil {
		return r.applyTo(template)
	}
	return nil
}

// containerIn settles which container a change is for. No name is the pod's own settings.
func containerIn(spec *snapshot.PodSpec, asked string) (string, error) {
	if spec == nil {
		return "", errors.New("request and limit need the pods or their template, and the input has neither")
	}
	var names []string
	for _, c := range spec.LongRunning() {
		names = append(names, c.Name)
	}
	switch {
	case asked != "" && spec.Container(asked) == nil:
		return "", fmt.Errorf("no container is named %q; there is %s", asked, words.List(names))
	case asked != "" || spec.PodLevel != nil:
		return asked, nil
	case len(names) == 1:
		return names[0], nil
	}
	return "", fmt.Errorf("request and limit need -c, because there are several containers: %s", words.List(names))
}

func (r Resources) applyTo(spec *snapshot.PodSpec) (err error) {
	if r.Container == "" && spec.PodLevel != nil {
		spec.PodLevel.Resources, err = r.over(spec.PodLevel.Resources)
		return err
	}
	c := spec.Container(r.Container)
	if c == nil {
		return nil
	}
	settings, err := r.over(c.Resources)
	if err != nil || reflect.DeepEqual(settings, c.Resources) {
		return err
	}
	c.Resources, c.InForce, c.Allocated = settings, nil, nil
	c.RequestDefaulted = c.RequestDefaulted && r.Request == nil
	c.LimitDefaulted = c.LimitDefaulted && r.Limit == nil
	return nil
}

// over gives the settings as the API server would store them.
func (r Resources) over(settings snapshot.Resources) (snapshot.Resources, error) {
	settings.Limit = cmp.Or(r.Limit, settings.Limit)
	if r.Limit != nil && *r.Limit == 0 {
		settings.Limit = nil
	}
	settings.Request = cmp.Or(r.Request, settings.Request, settings.Limit)
	if limit := ptr.Deref(settings.Limit, 0); limit > 0 && *settings.Request > limit {
		return settings, fmt.Errorf("a request of %s is above a limit of %s, which Kubernetes refuses; set both",
			cpu.Format(*settings.Request), cpu.Format(limit))
	}
	return settings, nil
}

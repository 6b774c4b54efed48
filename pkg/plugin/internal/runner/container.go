package runner

import (
	"errors"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func noSuchContainer(name, example string, has *snapshot.PodSpec) error {
	var names []string
	for _, container := range has.Containers {
		names = append(names, container.Name)
	}
	message := fmt.Sprintf("no container is named %q", name)
	if len(names) > 0 {
		message += "; " + example + " has " + words.List(names)
	}
	return errors.New(message)
}

// findContainer fails if no pod or template of the HPAs has the container. With none to look in, it cannot tell.
func findContainer(name string, index *snapshot.Index, hpas []*snapshot.HPA) (err error) {
	if name == "" {
		return nil
	}
	for _, hpa := range hpas {
		var specs []*snapshot.PodSpec
		for _, pod := range index.Selected(hpa.Namespace, hpa.Target) {
			specs = append(specs, &pod.PodSpec)
		}
		if w := index.Workload(hpa.TargetID()); w != nil && w.Template != nil {
			specs = append(specs, &w.Template.PodSpec)
		}
		for _, spec := range specs {
			if spec.Container(name) != nil {
				return nil
			}
			if err == nil && len(spec.Containers) > 0 {
				err = noSuchContainer(name, hpa.Target.TypeName(), spec)
			}
		}
	}
	return err
}

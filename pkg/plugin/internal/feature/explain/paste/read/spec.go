package read

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// containerList identifies the list in a pod that is being read.
type containerList int

const (
	appContainers containerList = iota
	initContainers
	// otherList is any list whose entries look like containers but are not kept, such as containerStatuses.
	otherList
)

// specDraft builds a pod spec one setting at a time.
type specDraft struct {
	spec corev1.PodSpec
	list containerList
	// current is the container that gets the next settings. If podLevel is true, the pod gets them instead.
	current  *corev1.Container
	podLevel bool
	// truncated is true if containers beyond found.MaxContainers were dropped.
	truncated bool
}

func (d *specDraft) empty() bool {
	return len(d.spec.Containers)+len(d.spec.InitContainers) == 0 && d.spec.Resources == nil
}

// switchList ends the current container, and makes later containers go to another list.
func (d *specDraft) switchList(list containerList) {
	d.list = list
	d.current = nil
}

// beginContainer starts a new container in the current list, and returns it.
func (d *specDraft) beginContainer() *corev1.Container {
	d.current = &corev1.Container{}
	d.podLevel = false
	list := &d.spec.Containers
	if d.list == initContainers {
		list = &d.spec.InitContainers
	}
	d.truncated = d.truncated || d.list != otherList && len(*list) == found.MaxContainers
	if d.list != otherList && len(*list) < found.MaxContainers {
		*list = append(*list, corev1.Container{Name: snapshot.Unnamed})
		d.current = &(*list)[len(*list)-1]
	}
	return d.current
}

func (d *specDraft) makeSidecar() {
	if d.current != nil {
		d.current.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
}

// set stores a request or a limit. It starts a new container if the current container already has that setting.
func (d *specDraft) set(isLimit bool, name corev1.ResourceName, amount resource.Quantity) {
	pick := func(r *corev1.ResourceRequirements) *corev1.ResourceList {
		if isLimit {
			return &r.Limits
		}
		return &r.Requests
	}
	var list *corev1.ResourceList
	if d.podLevel {
		d.spec.Resources = cmp.Or(d.spec.Resources, &corev1.ResourceRequirements{})
		list = pick(d.spec.Resources)
	} else {
		if d.current == nil {
			d.beginContainer()
		} else if _, has := (*pick(&d.current.Resources))[name]; has {
			d.beginContainer()
		}
		list = pick(&d.current.Resources)
	}
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = amount
}

func (d *specDraft) facts() snapshot.PodSpec { return convert.Pod(&corev1.Pod{Spec: d.spec}).PodSpec }

// addFragment adds settings that belong to no named object. If there are several containers and none has a name, each
// becomes a fragment of its own, because they may come from different pods.
func (s *scanner) addFragment(d *specDraft, quoted bool) {
	add := func(spec snapshot.PodSpec) {
		fragment := found.Fragment{PodSpec: spec, CommandObject: s.command.ObjectRef, Quoted: quoted}
		s.Fragments = append(s.Fragments, fragment)
	}
	spec := d.facts()
	isNamed := func(c snapshot.Container) bool { return c.Name != snapshot.Unnamed }
	if len(spec.Containers) < 2 || slices.ContainsFunc(spec.Containers, isNamed) {
		add(spec)
		return
	}
	for _, container := range spec.Containers {
		add(snapshot.PodSpec{Containers: []snapshot.Container{container}})
	}
}

// addWorkload builds a workload's manifest from its parts, and adds it as a complete object.
func (s *scanner) addWorkload(kind string, key snapshot.Key, replicas *int32, d *specDraft) {
	o := convert.WorkloadObject{
		TypeMeta:   metav1.TypeMeta{Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
	}
	if builtIn, ok := snapshot.BuiltInNamed(kind); ok {
		o.APIVersion = path.Join(builtIn.Group, builtIn.Version)
	}
	o.Spec.Replicas = replicas
	o.Spec.Template = &corev1.PodTemplateSpec{Spec: d.spec}
	data, err := json.Marshal(&o)
	if err == nil {
		err = s.Objects.AddDocuments(data)
	}
	if err != nil {
		s.AddGap(kind+" "+key.Name, err.Error(), "")
	}
}

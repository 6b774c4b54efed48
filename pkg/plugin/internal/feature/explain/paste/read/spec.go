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

type containerList int

const (
	appContainers containerList = iota
	initContainers
	// otherList is one whose entries only look like containers, such as their statuses.
	otherList
)

// specDraft gathers containers one setting at a time.
type specDraft struct {
	spec corev1.PodSpec
	list containerList
	// current is the container that settings go to, unless podLevel.
	current  *corev1.Container
	podLevel bool
	// cut says that it has more containers than were kept.
	cut bool
}

func (d *specDraft) empty() bool {
	return len(d.spec.Containers)+len(d.spec.InitContainers) == 0 && d.spec.Resources == nil
}

func (d *specDraft) begin() *corev1.Container {
	d.current, d.podLevel = &corev1.Container{}, false
	list := &d.spec.Containers
	if d.list == initContainers {
		list = &d.spec.InitContainers
	}
	d.cut = d.cut || d.list != otherList && len(*list) == found.MaxContainers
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

// set starts another container where the present one has that setting already.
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
			d.begin()
		} else if _, has := (*pick(&d.current.Resources))[name]; has {
			d.begin()
		}
		list = pick(&d.current.Resources)
	}
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = amount
}

func (d *specDraft) facts() snapshot.PodSpec { return convert.Pod(&corev1.Pod{Spec: d.spec}).PodSpec }

// addFragment takes several blocks of resources outside any list of containers as separate things.
func (s *scanner) addFragment(d *specDraft, quoted bool) {
	spec := d.facts()
	isNamed := func(c snapshot.Container) bool { return c.Name != snapshot.Unnamed }
	if len(spec.Containers) < 2 || slices.ContainsFunc(spec.Containers, isNamed) {
		s.Fragments = append(s.Fragments, found.Fragment{PodSpec: spec, ShownBy: s.command.ObjectRef, Quoted: quoted})
		return
	}
	for _, container := range spec.Containers {
		alone := snapshot.PodSpec{Containers: []snapshot.Container{container}}
		s.Fragments = append(s.Fragments, found.Fragment{PodSpec: alone, ShownBy: s.command.ObjectRef, Quoted: quoted})
	}
}

func (s *scanner) addWorkload(kind string, key snapshot.Key, replicas *int32, d *specDraft) {
	o := convert.WorkloadObject{
		TypeMeta:   metav1.TypeMeta{Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
	}
	if builtIn, ok := snapshot.BuiltInNamed(kind); ok {
		o.APIVersion = path.Join(builtIn.Group, builtIn.Version)
	}
	o.Spec.Replicas, o.Spec.Template = replicas, &corev1.PodTemplateSpec{Spec: d.spec}
	data, err := json.Marshal(&o)
	if err == nil {
		err = s.Objects.AddDocuments(data)
	}
	if err != nil {
		s.Gap(kind+" "+key.Name, err.Error(), "")
	}
}

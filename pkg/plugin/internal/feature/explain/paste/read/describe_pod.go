package read

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// description is the output of kubectl describe that is being read. What it describes shows only in its later keys.
type description struct {
	key   snapshot.Key
	hpa   *found.HPA
	rules *snapshot.ScalingRules
	node  *found.Node

	// section is the last heading, like "Capacity:" or "Limits:".
	section string
	spec    specDraft
	// pod has what is known of it apart from its spec.
	pod      snapshot.Pod
	replicas *int32
	workload string
}

func (d *description) isPod() bool { return !d.spec.empty() || d.pod.Phase != "" }

func (d *description) isOpen() bool {
	return d.key.Name != "" || d.hpa != nil || d.node != nil || d.isPod()
}

// describedKey falls back on the command's object where the top of the output is missing.
func (s *scanner) describedKey(kind snapshot.BuiltIn) snapshot.Key {
	key := s.described.key
	if key.Name == "" && kind.Named(s.command.Kind) {
		key.Name = s.command.Name
	}
	key.Namespace = cmp.Or(key.Namespace, s.command.Namespace)
	return key
}

var amountHeadings = []string{"Capacity:", "Allocatable:", "Limits:", "Requests:"}

func (s *scanner) readDescription() int {
	word, value, d := s.at(0), s.at(1), &s.described
	if word == "Ready" && d.isPod() && (value == "True" || value == "False") {
		d.pod.Ready = &snapshot.Condition{Status: value}
		return 2
	}
	if !strings.HasSuffix(word, ":") {
		return 0
	}
	heading := restored(word, amountHeadings...)
	switch {
	case s.is(0, "Name:") && (isName(value) || isMasked(value) && !s.startsLine(1) && s.at(2) == "Namespace:") &&
		s.at(-1) != "Class" && s.at(2) != "Optional:":
		s.endTable()
		s.endLoose()
		s.endDescription()
		d.key.Name = value
	case word == "Namespace:" && isName(value):
		d.key.Namespace = value
	case heading != word && (strings.Contains(s.phrase(1, 6), "requests:") ||
		strings.Contains(s.phrase(1, 6), "limits:")):
		return 0 // YAML that has lost its first letter
	case slices.Contains(amountHeadings, heading):
		d.section = heading
		return 1
	case (word == "cpu:" || word == "memory:") && d.section != "" && quantity(value) != nil:
		s.setDescribedAmount(corev1.ResourceName(strings.TrimSuffix(word, ":")), value)
	case word == "Unschedulable:" && value == "true":
		s.describedNode().Admission = &snapshot.NodeAdmission{Cordoned: true}
	default:
		return s.readPodDescription()
	}
	return 2
}

func (s *scanner) setDescribedAmount(name corev1.ResourceName, value string) {
	switch d := &s.described; {
	case d.section == "Limits:", d.section == "Requests:":
		if d.hpa != nil || d.node != nil {
			section := d.section
			s.endDescription()
			d.section = section
		}
		d.spec.set(d.section == "Limits:", name, *quantity(value))
	case name != corev1.ResourceCPU:
	case d.section == "Capacity:":
		s.describedNode().Capacity = thousandths(value)
	default:
		s.describedNode().Allocatable = thousandths(value)
	}
}

var podStatuses = []string{"Running", "Pending", "Succeeded", "Failed", "Terminating"}

func (s *scanner) readPodDescription() int {
	word, value, d := s.at(0), s.at(1), &s.described
	name := strings.TrimSuffix(word, ":")
	if word[0] >= 'A' && word[0] <= 'Z' {
		d.section = ""
	}
	runsNow := word == "State:" && s.at(-1) != "Last" && value == "Running"
	switch {
	case word == "Containers:":
		d.spec.list = map[string]containerList{"Init": initContainers, "Ephemeral": otherList}[s.at(-1)]
		return 1
	case isName(name) && (value == "Image:" || value == "Container" && s.at(2) == "ID:"):
		d.section = ""
		d.spec.begin().Name = name
		return 1
	case word == "Resources:" && d.key.Name != "" && d.spec.empty():
		d.spec.podLevel = true
		return 1
	case word == "Node:" && value != "<none>":
		if node, _, _ := strings.Cut(value, "/"); isName(node) {
			d.pod.Node = node
		}
	case word == "Status:" && d.key.Name != "" && d.node == nil && slices.Contains(podStatuses, value):
		d.pod.Phase, d.pod.Deleting = phaseOf(value), value == "Terminating"
	case runsNow && d.pod.Phase == snapshot.Running && d.spec.list == initContainers:
		d.spec.makeSidecar() // describe does not show restartPolicy
	case word == "Replicas:" && s.at(2) == "desired":
		d.replicas, d.workload = count(value), "StatefulSet"
	case word == "StrategyType:":
		d.workload = "Deployment"
	default:
		return 0
	}
	return 2
}

func (s *scanner) endDescription() {
	d, key := s.described, s.describedKey(snapshot.PodKind)
	s.described = description{}
	if d.spec.cut {
		s.TooManyContainers()
	}
	switch {
	case !d.isPod():
		if d.key.Name != "" && d.hpa == nil && d.node == nil && d.key.Namespace != "" {
			s.Gap("the description of "+d.key.Name, "it has nothing about CPU, or is cut off before that", "")
		}
	case d.workload != "" && key.Name != "":
		s.Recognise("describe " + strings.ToLower(d.workload))
		s.addWorkload(d.workload, key, d.replicas, &d.spec)
	case key.Name == "":
		s.Recognise("describe pod")
		s.addFragment(&d.spec, false)
	default:
		s.Recognise("describe pod")
		pod := s.Pods.Get(key)
		pod.Phase = cmp.Or(d.pod.Phase, pod.Phase)
		pod.Node = cmp.Or(d.pod.Node, pod.Node)
		pod.Ready = cmp.Or(d.pod.Ready, pod.Ready)
		pod.Deleting = d.pod.Deleting
		if !d.spec.empty() {
			pod.PodSpec = d.spec.facts()
		}
	}
}

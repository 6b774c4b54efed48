package read

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// description is the output of kubectl describe that is being read. That output does not state the object's kind, so
// the kind becomes clear only from its later keys.
type description struct {
	key   snapshot.Key
	hpa   *found.HPA
	rules *snapshot.ScalingRules
	node  *found.Node

	// section is the last heading, such as "Capacity:" or "Limits:".
	section string
	spec    specDraft
	// pod holds what is known about a pod apart from its spec.
	pod      snapshot.Pod
	replicas *int32
	// workload is the kind of workload that the keys point to, or empty.
	workload string
}

func (d *description) isPod() bool { return !d.spec.empty() || d.pod.Phase != "" }

func (d *description) isOpen() bool {
	return d.key.Name != "" || d.hpa != nil || d.node != nil || d.isPod()
}

// describedKey returns the key of the described object. If the top of the output is missing, it takes the name and the
// namespace from the command.
func (s *scanner) describedKey(kind snapshot.BuiltIn) snapshot.Key {
	key := s.described.key
	if key.Name == "" && kind.Named(s.command.Kind) {
		key.Name = s.command.Name
	}
	key.Namespace = cmp.Or(key.Namespace, s.command.Namespace)
	return key
}

var amountHeadings = []string{"Capacity:", "Allocatable:", "Limits:", "Requests:"}

// readDescription reads one field of kubectl describe for a pod, a workload or a node.
func (s *scanner) readDescription() int {
	word, value, d := s.at(0), s.at(1), &s.described
	if word == "Ready" && d.isPod() && (value == "True" || value == "False") {
		d.pod.Ready = &snapshot.Condition{Status: value}
		return 2
	}
	if !strings.HasSuffix(word, ":") {
		return 0
	}
	heading := restoreFirstChar(word, amountHeadings...)
	switch {
	case s.is(0, "Name:") && (isName(value) || isMasked(value) && !s.startsLine(1) && s.at(2) == "Namespace:") &&
		s.at(-1) != "Class" && s.at(2) != "Optional:":
		s.endTable()
		s.endLoose()
		s.endDescription()
		d.key.Name = value
	case word == "Namespace:" && isName(value):
		d.key.Namespace = value
	case heading != word && s.yamlResourcesFollow():
		return 0 // This is a YAML key that has lost its first letter, and not a heading.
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

// yamlResourcesFollow reports whether one of the next few words is the YAML key for requests or limits.
func (s *scanner) yamlResourcesFollow() bool {
	const lookAhead = 6
	next := s.phrase(1, lookAhead)
	return strings.Contains(next, "requests:") || strings.Contains(next, "limits:")
}

// setDescribedAmount stores an amount as a limit, a request, or a node's capacity or allocatable, according to the last
// heading.
func (s *scanner) setDescribedAmount(name corev1.ResourceName, value string) {
	d := &s.described
	switch {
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
		d.spec.beginContainer().Name = name
		return 1
	case word == "Resources:" && d.key.Name != "" && d.spec.empty():
		d.spec.podLevel = true
		return 1
	case word == "Node:" && value != "<none>":
		if node, _, _ := strings.Cut(value, "/"); isName(node) {
			d.pod.Node = node
		}
	case word == "Status:" && d.key.Name != "" && d.node == nil && slices.Contains(podStatuses, value):
		d.pod.Phase = phaseOf(value)
		d.pod.Deleting = value == "Terminating"
	case runsNow && d.pod.Phase == snapshot.Running && d.spec.list == initContainers:
		// The output omits restartPolicy, but an init container that runs in a running pod must be a sidecar.
		d.spec.makeSidecar()
	case word == "Replicas:" && s.at(2) == "desired":
		d.replicas = count(value)
		d.workload = "StatefulSet" // A Deployment is recognised later, by its StrategyType.
	case word == "StrategyType:":
		d.workload = "Deployment"
	default:
		return 0
	}
	return 2
}

// endDescription adds the described pod or workload, or a fragment if it has no name. HPAs and nodes are added as they
// are read.
func (s *scanner) endDescription() {
	d, key := s.described, s.describedKey(snapshot.PodKind)
	s.described = description{}
	if d.spec.truncated {
		s.AddTooManyContainersGap()
	}
	switch {
	case !d.isPod():
		if d.key.Name != "" && d.hpa == nil && d.node == nil && d.key.Namespace != "" {
			s.AddGap("the description of "+d.key.Name, "it has nothing about CPU, or is cut off before that", "")
		}
	case d.workload != "" && key.Name != "":
		s.Recognise("describe " + strings.ToLower(d.workload))
		s.addWorkload(d.workload, key, d.replicas, &d.spec)
	case key.Name == "":
		s.Recognise("describe pod")
		s.addFragment(&d.spec, false)
	default:
		s.Recognise("describe pod")
		pod := s.Pods.GetOrAdd(key)
		pod.Phase = cmp.Or(d.pod.Phase, pod.Phase)
		pod.Node = cmp.Or(d.pod.Node, pod.Node)
		pod.Ready = cmp.Or(d.pod.Ready, pod.Ready)
		pod.Deleting = d.pod.Deleting
		if !d.spec.empty() {
			pod.PodSpec = d.spec.facts()
		}
	}
}

package paste

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// description is the output of kubectl describe that is being read. What it describes shows only in its later keys.
type description struct {
	key   snapshot.Key
	hpa   *pastedHPA
	rules *snapshot.ScalingRules
	node  *pastedNode

	// section is the last heading, like "Capacity:" or "Limits:".
	section string
	spec    specDraft
	// pod has what is known of it apart from its spec.
	pod      snapshot.Pod
	replicas *int32
	workload string
}

func (d *description) isPod() bool { return !d.spec.empty() || d.pod.Phase != "" }

// describedKey falls back on the command's object where the top of the output is missing.
func (s *scanner) describedKey(kind snapshot.BuiltIn) snapshot.Key {
	key := s.described.key
	if key.Name == "" && kind.Named(s.command.kind) {
		key.Name = s.command.name
	}
	key.Namespace = cmp.Or(key.Namespace, s.command.namespace)
	return key
}

func (s *scanner) describedNode() *pastedNode {
	d := &s.described
	if d.node == nil {
		if d.hpa != nil || d.isPod() {
			s.endDescription()
		}
		d.node = s.nodes.get(snapshot.Key{Name: s.describedKey(snapshot.NodeKind).Name})
		s.recognise("describe node")
	}
	return d.node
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
	case s.is(0, "Name:") && isName(value) && s.at(-1) != "Class" && s.at(2) != "Optional:":
		s.endTable()
		s.endLoose()
		s.endDescription()
		d.key.Name = value
	case word == "Namespace:" && isName(value):
		d.key.Namespace = value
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
	switch {
	case !d.isPod():
		if d.key.Name != "" && d.hpa == nil && d.node == nil && d.key.Namespace != "" {
			s.gap("the description of "+d.key.Name, "it has nothing about CPU, or is cut off before that", "")
		}
	case d.workload != "" && key.Name != "":
		s.recognise("describe " + strings.ToLower(d.workload))
		s.addWorkload(d.workload, key, d.replicas, &d.spec)
	case key.Name == "":
		s.recognise("describe pod")
		s.addFragment(&d.spec)
	default:
		s.recognise("describe pod")
		pod := s.pods.get(key)
		pod.Phase = cmp.Or(d.pod.Phase, pod.Phase)
		pod.Node = cmp.Or(d.pod.Node, pod.Node)
		pod.Ready = cmp.Or(d.pod.Ready, pod.Ready)
		pod.Deleting = d.pod.Deleting
		if !d.spec.empty() {
			pod.PodSpec = d.spec.facts()
		}
	}
}

// readAllocation reads the rows of describe node that have "amount (percent)" twice, starting at the first amount.
func (s *scanner) readAllocation() int {
	isPair := func(offset int) bool {
		share := s.at(offset + 1)
		return strings.HasPrefix(share, "(") && percentage(share) != nil && quantity(s.at(offset)) != nil
	}
	if !isDigit(s.at(0)) || !isPair(0) {
		return 0
	}
	var totals snapshot.NodeTotals
	totals.Requested, totals.RequestedPercent = thousandths(s.at(0)), percentage(s.at(1))
	if isPair(2) {
		totals.Limits, totals.LimitsPercent = thousandths(s.at(2)), percentage(s.at(3))
	}
	names := s.namesBefore(2)
	isCPURow := s.is(-1, "cpu") && (isPair(2) || !s.exists(4))
	isOldTotals := strings.HasPrefix(s.at(-1), "--") && isPair(4) // the old layout has no row names
	switch {
	case isCPURow, isOldTotals:
		if node := s.described.node; node != nil && node.Reported.Requested != nil {
			s.endDescription()
		}
		r := &s.describedNode().Reported
		r.Requested, r.RequestedPercent = totals.Requested, totals.RequestedPercent
		r.Limits, r.LimitsPercent = totals.Limits, totals.LimitsPercent
		return 4
	case len(names) == 2 && isPair(2) && isPair(4):
		node, pod := s.describedNode(), s.pods.get(snapshot.Key{Namespace: names[0], Name: names[1]})
		pod.Node, pod.summed = node.key.Name, &snapshot.Resources{Request: totals.Requested, Limit: totals.Limits}
		return 8
	}
	return 0
}

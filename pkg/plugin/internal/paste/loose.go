package paste

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// looseObject is YAML or JSON that does not parse as an object: a part of one, or one whose indentation is lost.
// Its nesting is told from the keys alone.
type looseObject struct {
	kind string
	key  snapshot.Key
	// section is the last key that opens a part, and last the key before this one.
	section, last string
	inStatus      bool
	replicas      *int32
	pod           snapshot.Pod

	spec specDraft
	// listColumn is where "containers:" stands, and given the keys that the present container has had.
	listColumn int
	// indented says that the text has kept its indentation, so that columns mean something.
	indented bool
	inList   bool
	given    []string

	hpa    *pastedHPA
	metric snapshot.Metric
	rules  *snapshot.ScalingRules
	// condition is gathered until its type, which kubectl prints last.
	condition snapshot.Condition
}

// A name beside one of these is that of a variable, a port or a volume.
var (
	afterOtherNames = []string{
		"value", "valueFrom", "mountPath", "containerPort", "protocol", "readOnly", "subPath", "optional", "key",
	}
	beforeOtherNames = []string{
		"mountPath", "mountPropagation", "containerPort", "hostPort", "key",
		"configMapRef", "secretRef", "configMapKeyRef", "secretKeyRef", "httpHeaders",
	}
)

var endsContainers = []string{
	"volumes", "imagePullSecrets", "ephemeralContainers", "containerStatuses", "initContainerStatuses",
	"volumeClaimTemplates", "overhead",
}

func (s *scanner) keyAt(offset int) string {
	key, isKey := strings.CutSuffix(s.at(offset), ":")
	if !isKey {
		return ""
	}
	return strings.Trim(key, `"'`)
}

func (s *scanner) column() int {
	gap := s.gapBefore(0)
	return len(gap) - strings.LastIndex(gap, "\n") - 1
}

// besideList reports whether the key is the pod's own, as its column shows.
func (s *scanner) besideList() bool {
	return s.loose.indented && s.startsLine(0) && s.column() == s.loose.listColumn
}

func (s *scanner) readLooseKey() int {
	key, value, o := s.keyAt(0), s.value(1), &s.loose
	if s.at(0) == "---" {
		s.endLoose()
	}
	if key == "" || key[0] < 'a' {
		return 0
	}
	defer func() { o.last = key }()
	o.indented = o.indented || o.inList && s.startsLine(0) && s.column() > o.listColumn+1
	if s.readLooseCondition(key, value) || o.readBehaviorKey(key, value) {
		return 1
	}
	switch key {
	case "apiVersion", "kind":
		ofScaleTarget := o.section == "scaleTargetRef" && o.hpa.Target.Kind == ""
		if ofScaleTarget || o.section == "ownerReferences" || o.last == "fieldRef" {
			if key == "kind" && o.section == "scaleTargetRef" {
				o.hpa.Target.Kind = value
			}
			return 1
		}
		if o.kind != "" && (o.section != "scaleTargetRef" || key == "kind") || !o.spec.empty() {
			s.endLoose()
		}
		if key == "kind" && reasonCell.MatchString(value+"x") && value != "List" {
			o.kind = value
		}
	case "metadata", "ownerReferences", "spec", "labels", "annotations":
		o.section = key
	case "status":
		if o.section != "metadata" && s.keyAt(1) != "" {
			o.inStatus, o.spec.list, o.spec.current = true, otherList, nil
			o.section = key
		}
	case "namespace":
		if o.key.Namespace == "" && !o.inList && isName(value) {
			o.key.Namespace = value
		}
	case "replicas":
		o.replicas = cmp.Or(o.replicas, count(value))
	case "nodeName":
		o.pod.Node = value
	case "phase":
		o.pod.Phase = phaseOf(value)
	default:
		if !s.readLooseHPAKey(key, value) {
			s.readLooseContainerKey(key, value)
		}
	}
	return 1
}

func (s *scanner) readLooseContainerKey(key, value string) {
	o := &s.loose
	key = restored(key, "containers", "resources", "requests", "limits")
	switch key {
	case "containers", "initContainers":
		o.spec.list, o.spec.current, o.given, o.section = appContainers, nil, nil, key
		if o.inList, o.listColumn = true, s.column(); key == "initContainers" {
			o.spec.list = initContainers
		}
	case "name":
		switch {
		case !isName(value),
			slices.Contains(afterOtherNames, s.keyAt(2)),
			slices.Contains(beforeOtherNames, o.last) && s.at(-1) != "-":
		case o.inList, s.at(-1) == "-" && o.kind == "" && o.section == "":
			o.container(key).Name, o.inList = value, true
		case o.key.Name == "" && slices.Contains([]string{"metadata", "labels", "annotations"}, o.section):
			o.key.Name = value
		}
	case "image", "args", "command", "env":
		if o.inList && (s.at(-1) == "-" || key == "image") {
			if s.at(-1) == "-" {
				o.spec.current = nil
			}
			o.container(key)
		}
	case "restartPolicy":
		// The pod's own policy follows its containers, further out.
		if value == "Always" && o.spec.list == initContainers && !s.besideList() && o.last != "priority" {
			o.spec.makeSidecar()
		}
	case "resources":
		switch {
		case s.besideList(), !o.inList && o.section == "spec" && o.kind == "Pod":
			o.spec.podLevel = true
		case o.inList:
			if s.at(-1) == "-" {
				o.spec.current = nil
			}
			o.container("resources")
		}
	case "requests", "limits":
		o.section = key
	case "cpu", "memory":
		isLimit := hasSuffixFold(o.section, "limits")
		if !isLimit && !hasSuffixFold(o.section, "requests") {
			return
		}
		if amount := quantity(value); amount != nil {
			o.spec.set(isLimit, corev1.ResourceName(key), *amount)
		} else if key == "cpu" {
			const next = `Paste the rendered object, from "kubectl get -o yaml".`
			s.gap("a CPU setting in "+objectsFormat, fmt.Sprintf("%q is not an amount", value), next)
		}
	default:
		if slices.Contains(endsContainers, key) {
			o.spec.list, o.spec.current, o.section = otherList, nil, key
		} else if s.keyAt(1) != "" && o.section != "metadata" {
			o.section = key
		}
	}
}

// endsMessage are the keys that follow a condition's message.
var endsMessage = []string{"reason", "status", "type", "observedGeneration"}

func (s *scanner) readLooseCondition(key, value string) bool {
	o := &s.loose
	switch {
	case key == "message":
		n := 1
		for n < longestMessage && s.exists(n) && !slices.Contains(endsMessage, s.keyAt(n)) {
			n++
		}
		o.condition.Message = strings.Trim(s.phrase(1, n-1), `"',`)
	case key == "reason":
		o.condition.Reason = value
	case key == "status" && (value == "True" || value == "False"):
		o.condition.Status = value
	case key == "type" && o.condition.Status != "":
		condition := o.condition
		if o.condition = (snapshot.Condition{}); slices.Contains(hpaConditions, value) {
			o.hpa = cmp.Or(o.hpa, &pastedHPA{})
			o.hpa.setCondition(value, &condition)
		} else if value == "Ready" {
			o.pod.Ready = &snapshot.Condition{Status: condition.Status}
		} else if condition.Because("Unschedulable") {
			o.pod.Unschedulable = &condition
		}
	default:
		return false
	}
	return true
}

// container is the one that a key belongs to: a key that comes a second time starts the next.
func (o *looseObject) container(key string) *corev1.Container {
	if o.spec.current == nil || slices.Contains(o.given, key) {
		o.spec.begin()
		o.given = nil
	}
	o.given = append(o.given, key)
	return o.spec.current
}

func (s *scanner) endLoose() {
	o := s.loose
	s.loose = looseObject{}
	_, isWorkload := snapshot.BuiltInNamed(o.kind)
	if o.hpa == nil && o.spec.empty() {
		aboutCPU := o.kind == "Pod" || o.kind == "Node" || strings.HasSuffix(o.kind, "Metrics")
		if aboutCPU || isWorkload && o.key.Name != "" {
			const why = "it is cut off or has lost its indentation, and no CPU setting can be told from it"
			s.gap("a "+o.kind+" in "+objectsFormat, why, "Paste it again, between ``` lines.")
		}
		return
	}
	s.recognise(objectsFormat)
	o.key.Namespace = cmp.Or(o.key.Namespace, s.command.namespace)
	if o.hpa != nil && (o.hpa.Max > 0 || len(o.hpa.Metrics) > 0 || o.hpa.Status != nil) {
		h := s.hpas.get(o.key)
		h.Target = cmp.Or(o.hpa.Target, h.Target)
		h.Min, h.hasMin = cmp.Or(o.hpa.Min, h.Min, 1), true
		h.Max = cmp.Or(o.hpa.Max, h.Max)
		h.Behavior = cmp.Or(h.Behavior, o.hpa.Behavior)
		h.Status = cmp.Or(h.Status, o.hpa.Status)
		if len(h.Metrics) == 0 {
			h.Metrics = o.hpa.Metrics
		}
	}
	switch {
	case o.spec.empty():
	case o.key.Name != "" && (isWorkload || o.kind == "Rollout" || o.kind == "DeploymentConfig"):
		s.addWorkload(o.kind, o.key, o.replicas, &o.spec)
	case o.key.Name != "" && o.kind == "Pod":
		pod := s.pods.get(o.key)
		pod.PodSpec, pod.Phase, pod.Node = o.spec.facts(), cmp.Or(o.pod.Phase, pod.Phase), cmp.Or(o.pod.Node, pod.Node)
		pod.Ready, pod.Unschedulable = cmp.Or(o.pod.Ready, pod.Ready), cmp.Or(o.pod.Unschedulable, pod.Unschedulable)
	default:
		s.addFragment(&o.spec)
	}
}

package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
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
	// quoted says that its settings come from code spans in a sentence.
	quoted bool
	// listColumn is where "containers:" stands, and given the keys that the present container has had.
	listColumn int
	// indented says that the text has kept its indentation, so that columns mean something.
	indented bool
	inList   bool
	given    []string

	usage looseUsage

	hpa    *found.HPA
	metric looseMetric
	// readings are the metrics of its status, and current its count, which other kinds have too.
	readings  []snapshot.Metric
	current   *int32
	rules     *snapshot.ScalingRules
	condition looseCondition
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
	if o.readBehaviorKey(key, value) || s.readLooseCondition(key, value) || s.readLooseUsageKey(key, value) {
		return 1
	}
	switch key {
	case "apiVersion", "kind":
		ofScaleTarget := o.section == "scaleTargetRef" && o.hpa.Target.Kind == ""
		if ofScaleTarget || o.metric.inObject || o.section == "ownerReferences" || o.last == "fieldRef" {
			if key == "kind" && o.section == "scaleTargetRef" {
				o.hpa.Target.Kind = value
			}
			return 1
		}
		// With sorted keys, a sample's containers come before its kind.
		ofSample := key == "kind" && o.kind == "" && o.usage.measured()
		if !ofSample && (o.kind != "" && (o.section != "scaleTargetRef" || key == "kind") || !o.spec.empty()) {
			s.endLoose()
		}
		if key == "kind" && reasonCell().MatchString(value+"x") && value != "List" {
			o.kind = value
		}
	case "metadata", "ownerReferences", "spec", "labels", "annotations":
		if key == "metadata" && o.usage.measured() {
			if kind := o.kind; o.key.Name != "" { // the next item of a list
				s.endLoose()
				o.kind = kind
			}
			o.inList = false
		}
		o.section = key
	case "status":
		if o.section != "metadata" && s.keyAt(1) != "" {
			o.endMetric()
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
		if o.readHPAKey(key, value, s.keyAt(1)) {
			s.line.used = true
		} else {
			s.readLooseContainerKey(key, value)
		}
	}
	return 1
}

func (s *scanner) readLooseContainerKey(key, value string) {
	o := &s.loose
	key = restored(key, "containers", "resources", "requests", "limits")
	isSetting := slices.Contains([]string{"resources", "requests", "limits", "cpu", "memory"}, key)
	if isSetting && s.inCodeSpan() != o.quoted { // A sentence and a block do not continue each other.
		s.endLoose()
		o.quoted = s.inCodeSpan()
	}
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
		inSentence := !s.startsLine(0) && isLetters(s.at(-1)) && s.keyAt(-2) == ""
		if !isLimit && !hasSuffixFold(o.section, "requests") || inSentence {
			return
		}
		if amount := quantity(value); amount != nil {
			o.spec.set(isLimit, corev1.ResourceName(key), *amount)
			s.line.used = true
		} else if key == "cpu" {
			const next = `Paste the rendered object, from "kubectl get -o yaml".`
			s.Gap("a CPU setting in "+objectsFormat, fmt.Sprintf("%q is not an amount", value), next)
		}
	default:
		if slices.Contains(endsContainers, key) {
			o.spec.list, o.spec.current, o.section = otherList, nil, key
		} else if s.keyAt(1) != "" && o.section != "metadata" {
			o.section = key
		}
	}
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
	if o.spec.cut || len(o.usage.uses) > found.MaxContainers {
		s.TooManyContainers()
	}
	o.endCondition()
	o.key.Namespace = cmp.Or(o.key.Namespace, s.command.Namespace)
	if o.usage.measured() {
		s.Recognise(objectsFormat)
		s.addLooseUsage(&o)
		return
	}
	_, isWorkload := snapshot.BuiltInNamed(o.kind)
	if o.hpa == nil && o.spec.empty() {
		aboutCPU := o.kind == "Pod" || o.kind == "Node" || strings.HasSuffix(o.kind, "Metrics")
		if aboutCPU || isWorkload && o.key.Name != "" {
			const why = "it is cut off or has lost its indentation, and no CPU setting can be told from it"
			s.Gap("a "+o.kind+" in "+objectsFormat, why, "Paste it again, between ``` lines.")
		}
		return
	}
	s.Recognise(objectsFormat)
	s.addLooseHPA(&o)
	switch {
	case o.spec.empty():
	case o.key.Name != "" && (isWorkload || o.kind == "Rollout" || o.kind == "DeploymentConfig"):
		s.addWorkload(o.kind, o.key, o.replicas, &o.spec)
	case o.key.Name != "" && o.kind == "Pod":
		pod := s.Pods.Get(o.key)
		pod.PodSpec, pod.Phase, pod.Node = o.spec.facts(), cmp.Or(o.pod.Phase, pod.Phase), cmp.Or(o.pod.Node, pod.Node)
		pod.Origin = snapshot.Manifest // A phase or a sample may yet show that it exists.
		pod.Ready, pod.Unschedulable = cmp.Or(o.pod.Ready, pod.Ready), cmp.Or(o.pod.Unschedulable, pod.Unschedulable)
	default:
		s.addFragment(&o.spec, o.quoted)
	}
}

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

// looseObject is YAML or JSON that does not parse as an object, because it is only an excerpt or has lost its
// indentation. Its nesting is inferred from the keys.
type looseObject struct {
	kind string
	key  snapshot.Key
	// section is the last key that opened a nested part, and last is the previous key.
	section, last string
	inStatus      bool
	replicas      *int32
	pod           snapshot.Pod

	spec specDraft
	// quoted is true if the settings come from code spans in a sentence.
	quoted bool
	// listColumn is the column at which the key "containers:" starts.
	listColumn int
	// indented is true if the text has kept its indentation, so that columns show the nesting.
	indented bool
	// inList is true once a list of containers has started.
	inList bool
	// containerKeys holds the keys that the current container has had.
	containerKeys []string

	usage looseUsage

	hpa    *found.HPA
	metric looseMetric
	// readings holds the metrics in an HPA's status.
	readings []snapshot.Metric
	// current is status.currentReplicas, which kinds other than HPAs have too.
	current   *int32
	rules     *snapshot.ScalingRules
	condition looseCondition
}

// A "name" key next to one of these keys names a variable, a port or a volume, and not a container. The first list has
// the keys that come after such a name, and the second list has the keys that come before it.
var (
	afterOtherNames = []string{
		"value", "valueFrom", "mountPath", "containerPort", "protocol", "readOnly", "subPath", "optional", "key",
	}
	beforeOtherNames = []string{
		"mountPath", "mountPropagation", "containerPort", "hostPort", "key",
		"configMapRef", "secretRef", "configMapKeyRef", "secretKeyRef", "httpHeaders",
	}
)

// endsContainers has the keys that end a list of containers.
var endsContainers = []string{
	"volumes", "imagePullSecrets", "ephemeralContainers", "containerStatuses", "initContainerStatuses",
	"volumeClaimTemplates", "overhead",
}

// keyAt returns the YAML or JSON key at an offset, or "" if that word is not a key.
func (s *scanner) keyAt(offset int) string {
	key, isKey := strings.CutSuffix(s.at(offset), ":")
	if !isKey {
		return ""
	}
	return strings.Trim(key, `"'`)
}

// column returns the indentation of the word at the cursor, if that word starts a line.
func (s *scanner) column() int {
	separator := s.separatorBefore(0)
	return len(separator) - strings.LastIndex(separator, "\n") - 1
}

// atPodLevel reports whether the key is indented like "containers:", and so belongs to the pod and not to a container.
func (s *scanner) atPodLevel() bool {
	return s.loose.indented && s.startsLine(0) && s.column() == s.loose.listColumn
}

// readLooseKey reads one key of YAML or JSON that is not a complete object.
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
		// With sorted keys, the containers of a PodMetrics come before its kind, so the kind starts no new object.
		ofSample := key == "kind" && o.kind == "" && o.usage.measured()
		if !ofSample && (o.kind != "" && (o.section != "scaleTargetRef" || key == "kind") || !o.spec.empty()) {
			s.endLoose()
		}
		if key == "kind" && reasonCell().MatchString(value+"x") && value != "List" {
			o.kind = value
		}
	case "metadata", "ownerReferences", "spec", "labels", "annotations":
		if key == "metadata" && o.usage.measured() {
			if o.key.Name != "" {
				// This metadata belongs to the next item of a list, which has the same kind.
				kind := o.kind
				s.endLoose()
				o.kind = kind
			}
			o.inList = false
		}
		o.section = key
	case "status":
		if o.section != "metadata" && s.keyAt(1) != "" {
			o.endMetric()
			o.inStatus = true
			o.spec.switchList(otherList)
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

// readLooseContainerKey reads a key that may belong to a container, such as its name or its resources.
func (s *scanner) readLooseContainerKey(key, value string) {
	o := &s.loose
	key = restoreFirstChar(key, "containers", "resources", "requests", "limits")
	isSetting := slices.Contains([]string{"resources", "requests", "limits", "cpu", "memory"}, key)
	if isSetting && s.inCodeSpan() != o.quoted {
		// Settings in a sentence and settings in a block never belong to the same object.
		s.endLoose()
		o.quoted = s.inCodeSpan()
	}
	switch key {
	case "containers", "initContainers":
		o.spec.switchList(appContainers)
		o.containerKeys = nil
		o.section = key
		o.inList = true
		o.listColumn = s.column()
		if key == "initContainers" {
			o.spec.list = initContainers
		}
	case "name":
		switch {
		case !isName(value),
			slices.Contains(afterOtherNames, s.keyAt(2)),
			slices.Contains(beforeOtherNames, o.last) && s.at(-1) != "-":
		case o.inList, s.at(-1) == "-" && o.kind == "" && o.section == "":
			o.container(key).Name = value
			o.inList = true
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
		// The pod has a restartPolicy too. That key is indented less, or follows "priority" in sorted output.
		if value == "Always" && o.spec.list == initContainers && !s.atPodLevel() && o.last != "priority" {
			o.spec.makeSidecar()
		}
	case "resources":
		switch {
		case s.atPodLevel(), !o.inList && o.section == "spec" && o.kind == "Pod":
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
			s.AddGap("a CPU setting in "+objectsFormat, fmt.Sprintf("%q is not an amount", value), next)
		}
	default:
		if slices.Contains(endsContainers, key) {
			o.spec.switchList(otherList)
			o.section = key
		} else if s.keyAt(1) != "" && o.section != "metadata" {
			o.section = key
		}
	}
}

// container returns the container that a key belongs to. A key that the current container already has starts a new
// container.
func (o *looseObject) container(key string) *corev1.Container {
	if o.spec.current == nil || slices.Contains(o.containerKeys, key) {
		o.spec.beginContainer()
		o.containerKeys = nil
	}
	o.containerKeys = append(o.containerKeys, key)
	return o.spec.current
}

// endLoose adds what the keys so far describe: a usage sample, an HPA, a workload, a pod or a fragment of settings.
func (s *scanner) endLoose() {
	o := s.loose
	s.loose = looseObject{}
	if o.spec.truncated || len(o.usage.containers) > found.MaxContainers {
		s.AddTooManyContainersGap()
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
			const why = "it is cut off or has lost its indentation, so its CPU settings cannot be read"
			s.AddGap("a "+o.kind+" in "+objectsFormat, why, "Paste it again, between ``` lines.")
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
		pod := s.Pods.GetOrAdd(o.key)
		pod.PodSpec = o.spec.facts()
		pod.Phase = cmp.Or(o.pod.Phase, pod.Phase)
		pod.Node = cmp.Or(o.pod.Node, pod.Node)
		pod.Ready = cmp.Or(o.pod.Ready, pod.Ready)
		pod.Unschedulable = cmp.Or(o.pod.Unschedulable, pod.Unschedulable)
		// The pod counts as a manifest until a phase or a usage sample shows that it exists.
		pod.Origin = snapshot.Manifest
	default:
		s.addFragment(&o.spec, o.quoted)
	}
}

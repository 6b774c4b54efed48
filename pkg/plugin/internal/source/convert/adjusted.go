package convert

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// addAdjustments reads the notes that admission leaves on a pod about what it changed.
func addAdjustments(pod *snapshot.Pod, p *corev1.Pod) {
	markDefaulted(pod, p.Annotations["kubernetes.io/limit-ranger"])
	markAutopilot(&pod.PodSpec, &p.ObjectMeta)
	markVPA(pod, p)
	for _, mesh := range managedby.Meshes {
		if _, marked := p.Annotations[mesh.Mark]; marked && pod.Container(mesh.Container) != nil {
			pod.Container(mesh.Container).Injector = mesh.Name
		}
	}
	if size, _, onFargate := strings.Cut(p.Annotations["CapacityProvisioned"], "vCPU"); onFargate {
		pod.Provisioned = cpu.Parse(size)
	}
}

// markDefaulted reads "LimitRanger plugin set: cpu, memory request for container app; cpu limit for init container x".
func markDefaulted(pod *snapshot.Pod, annotation string) {
	for entry := range strings.SplitSeq(strings.TrimPrefix(annotation, "LimitRanger plugin set: "), "; ") {
		what, where, ok := strings.Cut(entry, " for ")
		words := strings.Fields(strings.ReplaceAll(what, ",", " "))
		container := pod.Container(where[strings.LastIndex(where, " ")+1:])
		if ok && container != nil && slices.Contains(words, "cpu") {
			container.RequestDefaulted = container.RequestDefaulted || slices.Contains(words, "request")
			container.LimitDefaulted = container.LimitDefaulted || slices.Contains(words, "limit")
		}
	}
}

var vpaUpdate = lazyregexp.New(`container (\d+): ([^;]*)`)

// markVPA reads "Pod resources updated by NAME: container 0: cpu request, cpu limit; container 1: memory request".
func markVPA(pod *snapshot.Pod, p *corev1.Pod) {
	name, updates, _ := strings.Cut(strings.TrimPrefix(p.Annotations["vpaUpdates"], "Pod resources updated by "), ": ")
	if name == "" {
		return
	}
	for _, match := range vpaUpdate().FindAllStringSubmatch(updates, -1) {
		i, err := strconv.Atoi(match[1])
		if err != nil || i >= len(p.Spec.Containers) || !strings.Contains(match[2], "cpu request") {
			continue
		}
		container := pod.Container(p.Spec.Containers[i].Name)
		container.Adjusted = &snapshot.Adjustment{VPA: name, SetLimit: strings.Contains(match[2], "cpu limit")}
		var unboosted corev1.ResourceRequirements
		boost := p.Annotations["vpaCpuStartupBoost/"+container.Name]
		if quantity.Decode([]byte(boost), &unboosted, json.Unmarshal) == nil {
			container.Adjusted.Was = cpuAsWritten(unboosted)
		}
	}
}

func cpuAsWritten(r corev1.ResourceRequirements) *snapshot.Resources {
	return &snapshot.Resources{Request: millicores(r.Requests), Limit: millicores(r.Limits)}
}

// markAutopilot reads the annotation of a workload or a bare pod. It outlives later edits, so it counts only for a
// container that still has its result.
func markAutopilot(spec *snapshot.PodSpec, meta *metav1.ObjectMeta) {
	type side struct {
		Containers []struct {
			Name string
			corev1.ResourceRequirements
		}
	}
	text, adjusted := meta.Annotations["autopilot.gke.io/resource-adjustment"]
	if spec.Autopilot = adjusted || meta.Annotations["autopilot.gke.io/warden-version"] != ""; !adjusted {
		return
	}
	var adjustment struct{ Input, Output side }
	_ = quantity.Decode([]byte(text), &adjustment, json.Unmarshal) // what cannot be read explains nothing
	asked := map[string]corev1.ResourceRequirements{}
	for _, c := range adjustment.Input.Containers {
		asked[c.Name] = c.ResourceRequirements
	}
	for _, c := range adjustment.Output.Containers {
		was, is, container := cpuAsWritten(asked[c.Name]), cpuAsWritten(c.ResourceRequirements), spec.Container(c.Name)
		if container != nil && container.SameCPU(is) && !was.SameCPU(is) {
			container.Adjusted = &snapshot.Adjustment{SetLimit: !ptr.Equal(was.Limit, is.Limit), Was: was}
		}
	}
}

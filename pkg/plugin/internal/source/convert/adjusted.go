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

// addAdjustments reads the annotations in which admission plugins and webhooks record what they changed in a pod.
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

// markDefaulted marks the CPU requests and limits that a LimitRange filled in. The annotation looks like "LimitRanger
// plugin set: cpu, memory request for container app; cpu limit for init container x".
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

// markVPA marks the containers whose CPU request a VPA set. The vpaUpdates annotation looks like "Pod resources updated
// by NAME: container 0: cpu request, cpu limit; container 1: memory request".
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

// cpuAsWritten returns the CPU request and limit without applying any default.
func cpuAsWritten(r corev1.ResourceRequirements) *snapshot.Resources {
	return &snapshot.Resources{Request: millicores(r.Requests), Limit: millicores(r.Limits)}
}

// markAutopilot marks the containers whose CPU GKE Autopilot adjusted, from the annotation on a workload or a bare pod.
// The annotation survives later edits, so it is used only for a container that still has the adjusted values.
func markAutopilot(spec *snapshot.PodSpec, meta *metav1.ObjectMeta) {
	type containerList struct {
		Containers []struct {
			Name string
			corev1.ResourceRequirements
		}
	}
	text, adjusted := meta.Annotations["autopilot.gke.io/resource-adjustment"]
	spec.Autopilot = adjusted || meta.Annotations["autopilot.gke.io/warden-version"] != ""
	if !adjusted {
		return
	}
	var adjustment struct{ Input, Output containerList }
	_ = quantity.Decode([]byte(text), &adjustment, json.Unmarshal) // A malformed annotation is ignored.
	requested := map[string]corev1.ResourceRequirements{}
	for _, c := range adjustment.Input.Containers {
		requested[c.Name] = c.ResourceRequirements
	}
	for _, c := range adjustment.Output.Containers {
		before, after := cpuAsWritten(requested[c.Name]), cpuAsWritten(c.ResourceRequirements)
		container := spec.Container(c.Name)
		if container != nil && container.SameCPU(after) && !before.SameCPU(after) {
			container.Adjusted = &snapshot.Adjustment{SetLimit: !ptr.Equal(before.Limit, after.Limit), Was: before}
		}
	}
}

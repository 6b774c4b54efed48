package diff

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// The functions in this file list the settings of each kind of object. Each takes nil for an object that does not
// exist.

// These are the kinds of a namespace's policy.
const (
	quotaKind      = "ResourceQuota"
	limitRangeKind = "LimitRange"
)

// roleSetting is the name of the setting that says whether a template has a container, and in which role.
const roleSetting = "role"

var roleNames = map[snapshot.Role]string{
	snapshot.App: "app container", snapshot.Sidecar: "sidecar", snapshot.Init: "init container",
}

func templateValues(w *snapshot.Workload) (all []value) {
	if w == nil || w.Template == nil {
		return nil
	}
	for _, c := range w.Template.Containers {
		role := value{name: roleSetting, container: c.Name, text: roleNames[c.Role], aspect: ofScaling}
		if c.Role == snapshot.Init {
			role.aspect = ofAdmission
		}
		all = append(all, role)
		all = append(all, resourceValues("", c.Name, nil, c.Resources)...)
		if r := c.Runtime; r != nil {
			all = append(all, value{string(r.Setting), c.Name, fmt.Sprint(r.Count), ofScaling, nil})
		}
	}
	podSpec := []string{"spec", "template", "spec"}
	if w.Kind == "CronJob" {
		podSpec = append([]string{"spec", "jobTemplate"}, podSpec...)
	}
	if level := w.Template.PodLevel; level != nil {
		all = append(all, resourceValues("pod-level ", "", podSpec, level.Resources)...)
	}
	addTrait := func(field, text string) {
		all = append(all, value{field, "", cmp.Or(text, unset), ofAdmission, slices.Concat(podSpec, []string{field})})
	}
	addTrait("priorityClassName", w.Template.PriorityClass)
	addTrait("runtimeClassName", w.Template.RuntimeClass)
	return all
}

// resourceValues lists the requests and limits of a container, or of a pod whose spec is at the path.
func resourceValues(prefix, container string, path []string, r snapshot.Resources) []value {
	at := func(list, name string) []string { return slices.Concat(path, []string{"resources", list, name}) }
	memory := prefix + "memory "
	return []value{
		{prefix + "request", container, phrase.CPUOrNone(r.Request), ofRequest, at("requests", snapshot.CPU)},
		{prefix + "limit", container, phrase.CPUOrNone(r.Limit), ofLimit, at("limits", snapshot.CPU)},
		{memory + "request", container, bytesText(r.MemoryRequest), ofAdmission, at("requests", snapshot.Memory)},
		{memory + "limit", container, bytesText(r.MemoryLimit), ofAdmission, at("limits", snapshot.Memory)},
	}
}

// bytesText formats an amount of memory without rounding it, so that different amounts never read the same.
func bytesText[N int64 | float64](bytes *N) string {
	if bytes == nil {
		return unset
	}
	whole := int64(math.Ceil(float64(*bytes)))
	binary := resource.NewQuantity(whole, resource.BinarySI).String()
	decimal := resource.NewQuantity(whole, resource.DecimalSI).String()
	if len(decimal) < len(binary) {
		return decimal
	}
	return binary
}

// hpaValues lists an HPA's settings. It includes those of spec.behavior only if withBehavior is true.
func hpaValues(hpa *snapshot.HPA, rules autoscale.Settings, withBehavior bool) []value {
	if hpa == nil {
		return nil
	}
	minField, maxField, behavior := "minReplicas", "maxReplicas", []string{"spec", "behavior"}
	if hpa.ByKEDA() {
		minField, maxField = "minReplicaCount", "maxReplicaCount"
		behavior = []string{"spec", "advanced", "horizontalPodAutoscalerConfig", "behavior"}
	}
	pauses := slicex.Map(hpa.Pauses, func(p snapshot.Pause) string { return path.Base(string(p)) })
	all := []value{
		{"HPA " + hpa.Name + " scales", "", hpa.Target.String(), ofScaling, []string{"spec", "scaleTargetRef", "name"}},
		{minField, "", fmt.Sprint(hpa.Min), ofReplicas, []string{"spec", minField}},
		{maxField, "", fmt.Sprint(hpa.Max), ofScaling, []string{"spec", maxField}},
		{"KEDA's pause", "", cmp.Or(words.List(pauses), unset), ofScaling, []string{"metadata", "annotations"}},
	}
	seen := map[string]int{}
	for i := range hpa.Metrics {
		v := metricValue(hpa, i)
		seen[v.name]++
		v.name += words.If(seen[v.name] > 1, fmt.Sprintf(" (%d)", seen[v.name]))
		all = append(all, v)
	}
	if !withBehavior {
		return all
	}
	up, down := rules.RulesFor(hpa)
	if hpa.Behavior == nil {
		// The default for scaling down does the same as no behavior. That for scaling up does not.
		_, down = rules.RulesFor(&snapshot.HPA{Behavior: &snapshot.Behavior{}})
	}
	tolerance := rules.ToleranceFor(hpa)
	return slices.Concat(all,
		scalingValues("scale-up ", slices.Concat(behavior, []string{"scaleUp"}), up, tolerance.Up),
		scalingValues("scale-down ", slices.Concat(behavior, []string{"scaleDown"}), down, tolerance.Down))
}

func metricValue(hpa *snapshot.HPA, index int) value {
	m := &hpa.Metrics[index]
	v := value{name: "target for " + phrase.Metric(m), aspect: ofScaling}
	var field string
	switch target := m.Target; {
	case m.TargetUnknown:
		v.text = "set by KEDA"
	case m.IsUtilization():
		v.text, field = fmt.Sprintf("%d%%", *target.Utilization), "averageUtilization"
	case target.AverageMilli != nil:
		v.text, field = metricAmount(m, *target.AverageMilli)+" a pod", "averageValue"
	default:
		v.text, field = metricAmount(m, ptr.Deref(target.TotalMilli, 0)), "value"
	}
	source := strings.ToLower(string(m.Type[:min(len(m.Type), 1)])) + string(m.Type[min(len(m.Type), 1):])
	v.path = []string{"spec", "metrics", strconv.Itoa(index), source, "target", field}
	if hpa.ByKEDA() {
		v.path = []string{"spec", "triggers"}
	}
	return v
}

func metricAmount(m *snapshot.Metric, thousandths int64) string {
	if m.IsResource() && m.Name == snapshot.Memory {
		return bytesText(new(thousandths / 1000))
	}
	return phrase.Amount(m, float64(thousandths))
}

// scalingValues lists the rules for scaling in one direction, which are at the path.
func scalingValues(prefix string, path []string, rules autoscale.Rules, tolerance float64) []value {
	policies := slicex.Map(rules.Policies, func(p snapshot.Policy) string {
		return fmt.Sprintf("%d%s/%.0fs", p.Value, words.If(p.Percent, "%"), p.Period)
	})
	slices.Sort(policies)
	at := func(field string) []string { return slices.Concat(path, []string{field}) }
	window := fmt.Sprintf("%.0fs", rules.Window.Seconds())
	return []value{
		{prefix + "window", "", window, ofScaling, at("stabilizationWindowSeconds")},
		{prefix + "selectPolicy", "", cmp.Or(rules.Select, "Max"), ofScaling, at("selectPolicy")},
		{prefix + "policies", "", cmp.Or(strings.Join(policies, ", "), "built in"), ofScaling, at("policies")},
		{prefix + "tolerance", "", words.Number(100*tolerance) + "%", ofScaling, at("tolerance")},
	}
}

// vpaValues lists what a VPA does to each container of a spec.
func vpaValues(vpa *snapshot.VPA, spec *snapshot.PodSpec) (all []value) {
	if vpa == nil {
		return nil
	}
	for _, c := range spec.LongRunning() {
		policy := vpa.For(c)
		add := func(name, text string, path ...string) {
			all = append(all, value{"VPA's " + name + " for " + c.Name, "", cmp.Or(text, unset), ofScaling, path})
		}
		add("resources", words.List(slices.Sorted(slices.Values(policy.Changes))), "spec", "updatePolicy", "updateMode")
		if policy.Sets(snapshot.CPU) {
			add("minAllowed", phrase.CPUOrNone(policy.MinAllowed), "spec", "resourcePolicy")
			add("maxAllowed", phrase.CPUOrNone(policy.MaxAllowed), "spec", "resourcePolicy")
			add("controlledValues", words.If(policy.RequestsOnly, "RequestsOnly"), "spec", "resourcePolicy")
		}
		boost := words.Sentences(words.If(policy.Boost.Factor > 0, fmt.Sprintf("%dx", policy.Boost.Factor)),
			words.If(policy.Boost.Millicores > 0, "+"+cpu.Format(policy.Boost.Millicores)))
		add("startup boost", boost, "spec", "startupBoost")
	}
	return all
}

func quotaValues(quota *snapshot.Quota) (all []value) {
	if quota == nil {
		return nil
	}
	for _, budget := range quota.Budgets {
		charged, _ := budget.Key.Charges()
		key, text := string(budget.Key), phrase.ResourceAmount(charged, budget.Hard)
		if charged == snapshot.Memory {
			text = bytesText(&budget.Hard)
		}
		all = append(all, value{key, "", text, ofScaling, []string{"spec", "hard", key}})
	}
	return append(all, value{"scopes", "", scopesText(quota), ofScaling, []string{"spec", "scopes"}})
}

func scopesText(quota *snapshot.Quota) string {
	scopes := slicex.Map(quota.Scopes, func(s snapshot.QuotaScope) string {
		return words.Sentences(s.Name, words.If(s.Operator != "Exists", s.Operator), strings.Join(s.Values, ","))
	})
	slices.Sort(scopes)
	return cmp.Or(strings.Join(scopes, "; "), unset)
}

func limitRangeValues(limitRange *snapshot.LimitRange) (all []value) {
	seen := map[bool]int{}
	for _, item := range ptr.Deref(limitRange, snapshot.LimitRange{}).Items {
		seen[item.OfPod]++
		of := " of a " + cmp.Or(words.If(item.OfPod, "pod"), "container") +
			words.If(seen[item.OfPod] > 1, fmt.Sprintf(" (%d)", seen[item.OfPod]))
		addBounds := func(name string, b snapshot.Bounds, format func(*int64) string) {
			add := func(field, text string) {
				path := []string{"spec", "limits", strconv.Itoa(item.Index), field, name}
				all = append(all, value{field + "." + name + of, "", text, ofScaling, path})
			}
			add("min", format(b.Min))
			add("max", format(b.Max))
			add("default", format(b.DefaultLimit))
			add("defaultRequest", format(b.DefaultRequest))
			if b.Ratio != nil {
				add("maxLimitRequestRatio", fmt.Sprint(float64(*b.Ratio)/1000))
			}
		}
		addBounds(snapshot.CPU, item.CPU, phrase.CPUOrNone)
		addBounds(snapshot.Memory, item.Memory, bytesText)
	}
	return all
}

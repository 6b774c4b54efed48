package snapshot

import (
	"slices"
	"strings"
)

// BuiltIn is a kind whose API path is known without discovery.
type BuiltIn struct {
	Group, Version, Kind, Plural, Short string
}

// These are the kinds that the pod and hpa commands look up by a bare name.
var (
	PodKind = BuiltIn{"", "v1", "Pod", "pods", "po"}
	HPAKind = BuiltIn{"autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa"}
)

// WorkloadKinds are the built-in kinds that own pods.
var WorkloadKinds = []BuiltIn{
	{"apps", "v1", "Deployment", "deployments", "deploy"},
	{"apps", "v1", "StatefulSet", "statefulsets", "sts"},
	{"apps", "v1", "DaemonSet", "daemonsets", "ds"},
	{"apps", "v1", "ReplicaSet", "replicasets", "rs"},
	{"batch", "v1", "Job", "jobs", "job"},
	{"batch", "v1", "CronJob", "cronjobs", "cj"},
	{"", "v1", "ReplicationController", "replicationcontrollers", "rc"},
}

// Named reports whether a TYPE as kubectl takes it (deploy, Deployment, deployments.v1.apps) means this kind.
func (b BuiltIn) Named(typed string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(typed), ".")
	return slices.Contains([]string{strings.ToLower(b.Kind), b.Plural, b.Short}, name) &&
		slices.Contains([]string{"", b.Group, b.Version + "." + b.Group}, qualifier)
}

// BuiltInNamed returns the built-in workload kind that a TYPE such as "deploy" means.
func BuiltInNamed(typed string) (BuiltIn, bool) {
	return findKind(func(b BuiltIn) bool { return b.Named(typed) })
}

// BuiltInOf returns the built-in workload kind of a reference. It also accepts an empty group and the old group
// "extensions", because manifests often have those.
func BuiltInOf(ref Ref) (BuiltIn, bool) {
	return findKind(func(b BuiltIn) bool {
		return b.Kind == ref.Kind && (ref.Group == b.Group || ref.Group == "" || ref.Group == "extensions")
	})
}

// IsBuiltIn reports whether the reference is to a built-in workload kind.
func IsBuiltIn(ref Ref) bool {
	_, ok := BuiltInOf(ref)
	return ok
}

// BuiltInIgnoringCase returns the built-in workload kind with this name, ignoring case.
func BuiltInIgnoringCase(kind string) (BuiltIn, bool) {
	return findKind(func(b BuiltIn) bool { return strings.EqualFold(b.Kind, kind) })
}

// IsMisspelt reports whether the kind is a built-in kind written in the wrong case, such as "deployment".
func (r Ref) IsMisspelt() bool {
	known, is := BuiltInIgnoringCase(r.Kind)
	return is && known.Kind != r.Kind && IsBuiltIn(Ref{Group: r.Group, Kind: known.Kind})
}

// LacksScale reports whether the kind is built in and has no scale subresource, so that no HPA can scale it.
func (r Ref) LacksScale() bool {
	return IsBuiltIn(r) && slices.Contains([]string{"DaemonSet", "Job", "CronJob"}, r.Kind) ||
		r.Group == "" && r.Kind == PodKind.Kind
}

func findKind(match func(BuiltIn) bool) (BuiltIn, bool) {
	if i := slices.IndexFunc(WorkloadKinds, match); i >= 0 {
		return WorkloadKinds[i], true
	}
	return BuiltIn{}, false
}

// TypeName returns the reference in kubectl's TYPE/NAME form, such as deployment/api or rollout.argoproj.io/api.
func (r Ref) TypeName() string {
	kind := strings.ToLower(r.Kind)
	if r.Group != "" && !IsBuiltIn(r) {
		kind += "." + r.Group
	}
	return kind + "/" + r.Name
}

// Named reports whether a TYPE means this reference's kind. Without discovery, a custom kind's plural is a guess.
func (r Ref) Named(typed string) bool {
	if kind, ok := BuiltInOf(r); ok {
		return kind.Named(typed)
	}
	if r.IsService() {
		return ServiceKind.Named(typed)
	}
	name, qualifier, _ := strings.Cut(strings.ToLower(typed), ".")
	kind := strings.ToLower(r.Kind)
	return slices.Contains([]string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, name) &&
		(qualifier == "" || qualifier == r.Group || strings.HasSuffix(qualifier, "."+r.Group))
}

package snapshot

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// Workload returns the object that a person would edit to change this pod, or nil for a bare or static pod. It derives
// the owner of a ReplicaSet from the ReplicaSet's name, which saves an API request.
func (p *Pod) Workload() *Ref {
	if p.Owner == nil || p.Static {
		return nil
	}
	if p.DeploymentConfig != "" {
		return &Ref{Group: "apps.openshift.io", Kind: "DeploymentConfig", Name: p.DeploymentConfig}
	}
	if p.Owner.Kind == "ReplicaSet" {
		if name, ok := strings.CutSuffix(p.Owner.Name, "-"+p.Labels["pod-template-hash"]); ok {
			return &Ref{Group: "apps", Kind: "Deployment", Name: name}
		}
		if name, ok := strings.CutSuffix(p.Owner.Name, "-"+p.Labels["rollouts-pod-template-hash"]); ok {
			return &Ref{Group: "argoproj.io", Kind: "Rollout", Name: name}
		}
	}
	return p.Owner
}

// CronJob returns the CronJob that created the pod's Job, or nil. It recognizes such a Job by its name, which ends in
// the scheduled time in minutes since the Unix epoch.
func (p *Pod) CronJob() *Ref {
	const maxStartDelay = 90 * 24 * time.Hour
	if p.Owner == nil || p.Owner.Kind != "Job" {
		return nil
	}
	cut := strings.LastIndex(p.Owner.Name, "-")
	minute, err := strconv.ParseInt(p.Owner.Name[cut+1:], 10, 32)
	if cut <= 0 || err != nil || p.StartedAt.Sub(time.Unix(60*minute, 0)).Abs() > maxStartDelay {
		return nil
	}
	return &Ref{Group: "batch", Kind: "CronJob", Name: p.Owner.Name[:cut]}
}

// TopOwner returns the pod's CronJob, or else its workload, or else the pod itself.
func (p *Pod) TopOwner() Ref { return *cmp.Or(p.CronJob(), p.Workload(), new(p.Object().Ref)) }

// OwnedBy reports whether the workload created this pod.
func (p *Pod) OwnedBy(workload Ref) bool {
	if p.Owner == nil {
		return false
	}
	if workload.Kind == "CronJob" && p.Owner.Kind == "Job" {
		scheduledMinute, ok := strings.CutPrefix(p.Owner.Name, workload.Name+"-")
		return ok && strings.Trim(scheduledMinute, "0123456789") == ""
	}
	same := func(r *Ref) bool { return r != nil && r.Kind == workload.Kind && r.Name == workload.Name }
	return same(p.Owner) || same(p.Workload())
}

// revisionLabels are the labels that hold the hash of a pod's template. They are set by a Deployment, an Argo Rollout,
// and a StatefulSet or DaemonSet, in that order.
var revisionLabels = []string{"pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"}

func (p *Pod) revisionLabel() (key, value string) {
	for _, key := range revisionLabels {
		if value := p.Labels[key]; value != "" {
			return key, value
		}
	}
	return "", ""
}

// Revision returns the hash of the template that the pod was created from, or an empty string.
func (p *Pod) Revision() string {
	_, hash := p.revisionLabel()
	return hash[strings.LastIndex(hash, "-")+1:] // A StatefulSet puts its own name before the hash.
}

// RevisionSelector returns a label selector for the pods that were created from the same template as this pod. It
// returns an empty string if the pod has no revision label.
func (p *Pod) RevisionSelector() string {
	if key, hash := p.revisionLabel(); key != "" {
		return key + "=" + hash
	}
	return ""
}

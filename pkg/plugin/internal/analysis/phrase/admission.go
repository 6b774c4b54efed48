package phrase

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// ratioScale converts a limit-to-request ratio from the thousandths in which an admission.Refusal holds it.
const ratioScale = 1000

// Refuser returns the name of what refuses a pod, such as "quota team-a" or "the API server".
func Refuser(r *admission.Refusal) string {
	switch {
	case r.By == admission.Quota:
		return "quota " + r.Name
	case r.By == admission.LimitRange && r.Name != "":
		return "LimitRange " + r.Name
	case r.By == admission.LimitRange:
		return "a LimitRange"
	case r.By == admission.Node:
		return "the size of its nodes"
	case r.Rule == admission.AbovePodLimit:
		return "the pod-level limit"
	case r.Rule == admission.AbovePodRequest:
		return "the pod-level request"
	}
	return "the API server"
}

// Refusal returns a clause, to follow "because", that explains why a pod is refused. It gives the rule and the pod's
// value that breaks it.
func Refusal(r *admission.Refusal) string {
	subject := "the pod"
	if r.Container != "" {
		subject = "container " + r.Container
	}
	amount := ResourceAmount(r.Resource, r.Amount)
	switch r.Rule {
	case admission.Exceeded, admission.PodLevelOnWindows:
		return AdmissionRule(r)
	case admission.AbovePodRequest:
		return AdmissionRule(r) + ", and they add up to " + amount
	case admission.AboveRatio:
		amount = words.Number(float64(r.Amount)/ratioScale) + " times"
	case admission.Unspecified:
		amount = "none"
	}
	return AdmissionRule(r) + ", and " + subject + " has " + amount
}

// AdmissionRule returns a clause that states the rule which a refused pod breaks, such as "LimitRange bounds allows a
// CPU limit of at most 2000m".
func AdmissionRule(r *admission.Refusal) string {
	setting := ResourceName(r.Resource) + " " + string(r.Field)
	bound := ResourceAmount(r.Resource, r.Bound)
	switch r.Rule {
	case admission.RequestAboveLimit:
		return fmt.Sprintf("a %s may not be above its limit of %s", setting, bound)
	case admission.AbovePodLimit:
		return fmt.Sprintf("a %s may not be above the pod-level limit of %s", setting, bound)
	case admission.AbovePodRequest:
		return fmt.Sprintf("the containers' %ss may not pass the pod-level request of %s", setting, bound)
	case admission.PodLevelOnWindows:
		return "a Windows pod may not have pod-level resources"
	case admission.BelowMin:
		return fmt.Sprintf("%s allows a %s of no less than %s", Refuser(r), setting, bound)
	case admission.AboveRatio:
		return fmt.Sprintf("%s allows a %s of %s times the request", Refuser(r), setting,
			words.Number(float64(r.Bound)/ratioScale))
	case admission.Unspecified:
		return fmt.Sprintf("%s needs a %s", Refuser(r), setting)
	case admission.Exceeded:
		return Refuser(r) + " " + describeShortfalls(r.Shortfalls)
	}
	return fmt.Sprintf("%s allows a %s of at most %s", Refuser(r), setting, bound)
}

// describeShortfalls describes each key of a quota that is too small: its hard limit, how much is used, and what a new
// pod needs. The result follows the quota's name.
func describeShortfalls(all []admission.Shortfall) string {
	var clauses []string
	for _, s := range all {
		resource, _ := s.Key.Charges()
		clause := fmt.Sprintf("allows %s, with %s taken", QuotaAmount(s.Key, s.Hard), ResourceAmount(resource, s.Used))
		if resource != snapshot.Pods {
			clause += ", and a new pod needs " + ResourceAmount(resource, s.Each)
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, "; it ")
}

// QuotaAmount formats an amount of a ResourceQuota key, such as "2000m of requests.cpu" or "10 pods".
func QuotaAmount(key snapshot.QuotaKey, amount int64) string {
	resource, _ := key.Charges()
	if resource == snapshot.Pods {
		return words.Count(amount, "pod")
	}
	return ResourceAmount(resource, amount) + " of " + string(key)
}

// ResourceAmount formats an amount of a resource: millicores for CPU, bytes for memory, and otherwise a count.
func ResourceAmount(resource string, amount int64) string {
	switch resource {
	case snapshot.CPU:
		return cpu.Format(amount)
	case snapshot.Memory:
		return words.Bytes(float64(amount))
	}
	return fmt.Sprint(amount)
}

// Obstacles summarizes why the scheduler rejects nodes, such as "of 5 nodes, 4 have too little CPU unrequested and 1 is
// cordoned". nodes is the total number of nodes, or zero if that is unknown.
func Obstacles(obstacles []admission.Obstacle, nodes int) string {
	if len(obstacles) == 1 && obstacles[0].Nodes == nodes && nodes > 0 {
		subject := words.Pick(nodes, "the only node ", fmt.Sprintf("all %d nodes ", nodes))
		return subject + describeObstacle(obstacles[0])
	}
	var clauses []string
	for i, o := range obstacles {
		subject := strconv.Itoa(o.Nodes)
		if o.Nodes == 0 {
			subject = "nodes"
		} else if nodes == 0 && i == 0 {
			subject = words.Count(o.Nodes, "node")
		}
		clauses = append(clauses, subject+" "+describeObstacle(o))
	}
	if nodes == 0 || len(clauses) == 0 {
		return words.List(clauses)
	}
	return "of " + words.Count(nodes, "node") + ", " + words.List(clauses)
}

// describeObstacle returns one scheduling obstacle as a verb phrase, such as "are cordoned".
func describeObstacle(o admission.Obstacle) string {
	is, has := words.Pick(o.Nodes, "is", "are"), words.Pick(o.Nodes, "has", "have")
	switch o.Kind {
	case admission.LacksResource:
		return has + " too little " + ResourceName(o.Name) + " unrequested"
	case admission.TooManyPods:
		return is + " at maxPods"
	case admission.Tainted:
		if o.Name != "" {
			return has + " the taint " + o.Name
		}
		return has + " a taint that it does not tolerate"
	case admission.NotSelected:
		return is + " outside its node selector or affinity"
	case admission.Cordoned:
		return is + " cordoned"
	case admission.VolumeElsewhere:
		return "cannot reach its volume"
	case admission.AntiAffinity:
		return is + " ruled out by pod anti-affinity"
	case admission.PodAffinity:
		return is + " ruled out by pod affinity"
	case admission.TopologySpread:
		return "would break its topology spread constraints"
	}
	return fmt.Sprintf("%s ruled out by %q", is, o.Name)
}

// ResourceName returns a resource's name for use in a sentence: "CPU" for cpu, and "resource" if the name is empty.
func ResourceName(resource string) string {
	if resource == snapshot.CPU {
		return "CPU"
	}
	return cmp.Or(resource, "resource")
}

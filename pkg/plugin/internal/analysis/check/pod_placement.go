package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var placementChecks = []*Check{Unschedulable}

// Unschedulable finds a pod that no node accepts.
var Unschedulable = &Check{
	ID: "unschedulable",
	Doc: Doc{
		Brief: "no node can take the pod",
		Meaning: "No node can take the pod, so it does not run. The scheduler goes by requests, so it may find no " +
			"node even while the nodes are idle.",
		When: []string{
			"Critical if the scheduler finds no node for the pod, or if a paste shows that its kubelet rejected it " +
				"(`OutOfcpu`).",
			"Critical in a what-if if the pod requests more than any of the workload's nodes can allocate.",
			fmt.Sprintf("Info for the first %v minutes if Karpenter or the cluster autoscaler is adding a node.",
				measure.NodeStartupTime.Minutes()),
		},
		Action: []string{
			"If the nodes lack CPU, check that the request is what you meant, and then add a node or free up " +
				"requests. `kubectl describe pod` shows any other reason, such as a taint or a volume.",
		},
	},
	ExplainsHPA: true,
	Run: AnyOf(
		For(refusedBy(admission.Node)),
		For(func(p *measure.Pod) Findings {
			if p.Rejection != nil {
				return critical(podRejection(*p.Rejection)).Preempting()
			}
			if !p.IsUnschedulable() {
				return nil
			}
			if p.NodeAutoscaling.OnTime() {
				return Info(nodeComing{p.NodeAutoscaling, p.Unschedulable.Message})
			}
			return critical(podUnschedulable{
				message:     p.Unschedulable.Message,
				request:     p.View.SchedulerRequest,
				best:        p.View.BestNode,
				autoscaling: p.NodeAutoscaling,
			})
		}),
	),
}

// nodeComing is an unschedulable pod for which a node autoscaler is adding a node.
type nodeComing struct {
	*measure.NodeAutoscaling
	message string
}

func (n nodeComing) Describe() Text {
	return Text{
		Headline: "waits for a node from " + n.By,
		Lead:     "waits for a node from " + n.By,
		Predicate: fmt.Sprintf("has had no node for %s, and %s is adding one: %s.",
			words.Duration(n.Waited), n.By, n.Detail),
		Evidence: []string{"the scheduler says: " + admission.SchedulerReason(n.message)},
		Remedy:   "Wait: a new node takes a few minutes.",
	}
}

func (n nodeComing) Data() report.FindingFigures {
	scheduling := schedulingData(n.message)
	scheduling.WaitedSeconds = new(n.Waited.Seconds())
	return report.FindingFigures{Scheduling: scheduling}
}

// podUnschedulable is a pod for which the scheduler finds no node, and no new node is coming in time.
type podUnschedulable struct {
	message     string
	request     *int64
	best        *report.BestNode
	autoscaling *measure.NodeAutoscaling
}

// Describe adds what a node autoscaler has reported to the scheduler's reasons. If there is an autoscaler, the remedy
// is about the autoscaler, because that is what adds nodes.
func (r podUnschedulable) Describe() Text {
	t, a := r.byScheduler(), r.autoscaling
	switch {
	case a == nil:
	case a.Coming:
		t.Summary += fmt.Sprintf(" %s has chosen a node for it (%s), but after %s the pod still has none.",
			words.Capitalized(a.By), a.Detail, words.Duration(a.Waited))
		t.Remedy = "Look in the events and the log of " + a.By + " for why that node does not become Ready."
	default:
		t.Summary += fmt.Sprintf(" %s adds no node: %s.", words.Capitalized(a.By), a.Detail)
		t.Remedy = "Remove what stops " + a.By + ", or free up requests on the nodes that the pod may go to."
	}
	return t
}

func (r podUnschedulable) Data() report.FindingFigures {
	scheduling := schedulingData(r.message)
	if r.autoscaling != nil && r.autoscaling.Coming {
		scheduling.WaitedSeconds = new(r.autoscaling.Waited.Seconds())
	}
	if r.best != nil {
		scheduling.AllowedNodes = &r.best.Allowed
		scheduling.ComparedNodes = &r.best.Compared
		scheduling.MostFree = &r.best.Free
	}
	return report.FindingFigures{Request: r.request, Scheduling: scheduling}
}

// obstacleTypes gives the name that each kind of obstacle has in a report.
var obstacleTypes = map[admission.ObstacleKind]string{
	admission.LacksResource:   "resource",
	admission.TooManyPods:     "max-pods",
	admission.Tainted:         "taint",
	admission.NotSelected:     "selector",
	admission.Cordoned:        "cordoned",
	admission.VolumeElsewhere: "volume",
	admission.AntiAffinity:    "anti-affinity",
	admission.PodAffinity:     "affinity",
	admission.TopologySpread:  "topology-spread",
}

// schedulingData returns the figures in the scheduler's message.
func schedulingData(message string) report.SchedulingFigures {
	obstacles, nodes := admission.Obstacles(message)
	d := report.SchedulingFigures{Nodes: nonZero(nodes)}
	for _, o := range obstacles {
		d.Obstacles = append(d.Obstacles, report.SchedulingObstacle{
			Type: cmp.Or(obstacleTypes[o.Kind], "other"), Name: o.Name, Nodes: nonZero(o.Nodes),
		})
	}
	return d
}

// byScheduler returns the text that follows from the scheduler's message alone.
func (r podUnschedulable) byScheduler() Text {
	const byRequests = "The scheduler goes by requests, however idle the nodes are."
	reason := admission.SchedulerReason(r.message)
	obstacles, nodes := admission.Obstacles(r.message)
	lacks := slices.DeleteFunc(slices.Clone(obstacles), func(o admission.Obstacle) bool {
		return o.Kind != admission.LacksResource && o.Kind != admission.TooManyPods
	})
	isCPU := func(o admission.Obstacle) bool { return o.Name == snapshot.CPU }
	obstacleList := phrase.Obstacles(obstacles, nodes)
	t := Text{
		Headline: "cannot be scheduled",
		Lead:     "cannot be scheduled" + words.If(obstacleList != "", ": "+obstacleList),
		Symptom:  "So no node can take the pod.",
		Evidence: []string{"the scheduler says: " + cmp.Or(reason, "Unschedulable")},
		Remedy:   cmp.Or(remedyForConstraints(obstacles), remedyFor(lacks)),
	}
	explainedNodes := 0
	for _, o := range obstacles {
		explainedNodes += o.Nodes
	}
	blamesCPU := slices.ContainsFunc(lacks, isCPU)
	switch {
	case !blamesCPU && explainedNodes > 0 && explainedNodes < nodes:
		t.Summary = fmt.Sprintf("No node can take the pod. The scheduler's message accounts for only %d of %d nodes, "+
			"so the others may lack CPU or something else.", explainedNodes, nodes)
		t.Remedy = "Read the whole message with kubectl describe pod."
	case !blamesCPU:
		t.Summary = words.Sentences("No node can take the pod, and the scheduler does not blame CPU:",
			strings.TrimSuffix(cmp.Or(obstacleList, reason), ".")+".")
	case len(lacks) > 1, slices.ContainsFunc(obstacles, admission.Obstacle.IsConstraint):
		t.Summary = words.Sentences("No node can take the pod:", obstacleList+".", byRequests)
	case r.request == nil:
		t.Summary = "No node that could take the pod has enough unrequested CPU. " + byRequests
	default:
		noHeadroom := "No node that could take the pod has " + cpu.Format(*r.request) + " of unrequested CPU."
		t.Summary = words.Sentences(noHeadroom, shortfall(r.best), byRequests)
		t.Remedy = "Check that the request is what you meant; if so, add a node or free up requests."
	}
	return t
}

// constraintRemedies holds the remedies for scheduling constraints, which an arbitrary new node would not satisfy.
var constraintRemedies = map[admission.ObstacleKind]string{
	admission.VolumeElsewhere: "Add capacity in the zone or on the node of its volume. A node anywhere else does not " +
		"help.",
	admission.AntiAffinity: "Add capacity where the anti-affinity allows the pod, or make that rule a preference.",
	admission.PodAffinity:  "Add capacity beside the pods that it must run with, or make that rule a preference.",
	admission.TopologySpread: "Add capacity in the zone or on the node with the fewest of its pods, or allow a " +
		"larger skew.",
}

// remedyForConstraints returns the remedy for the first obstacle that is a scheduling constraint, or "" if none is.
func remedyForConstraints(obstacles []admission.Obstacle) string {
	for _, o := range obstacles {
		if remedy := constraintRemedies[o.Kind]; remedy != "" {
			return remedy
		}
	}
	return ""
}

// remedyFor returns the remedy for the first resource that the nodes lack.
func remedyFor(lacks []admission.Obstacle) string {
	switch {
	case len(lacks) == 0:
		return "Read the pod's events with kubectl describe pod."
	case lacks[0].Kind == admission.TooManyPods:
		return "Add a node, or raise the kubelets' maxPods. A smaller request would not help."
	}
	return "Compare the pod's " + phrase.ResourceName(lacks[0].Name) +
		" request with what kubectl describe node shows as allocated."
}

// shortfall returns a sentence about how much CPU the node with the most headroom lacks, or "" if best is nil.
func shortfall(best *report.BestNode) string {
	if best == nil {
		return ""
	}
	which := "The best"
	if best.Compared < best.Allowed {
		which = fmt.Sprintf("Of the %d nodes compared, out of %d, the best", best.Compared, best.Allowed)
	}
	headroom := fmt.Sprintf("%s, %s, has %s free", which, best.Name, cpu.Format(best.Free))
	if best.Short == 0 {
		return headroom + " now, so either that CPU was just freed or something else keeps the pod off it."
	}
	return headroom + ": " + cpu.Format(best.Short) + " short."
}

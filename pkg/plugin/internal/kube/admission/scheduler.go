package admission

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// Obstacle is one reason why the scheduler rejects some nodes for a pod. A node may be rejected for several reasons.
type Obstacle struct {
	Kind ObstacleKind
	// Name is the insufficient resource for LacksResource, the taint for Tainted, and the scheduler's own text for
	// OtherObstacle.
	Name string
	// Nodes is the number of nodes rejected for this reason, or zero if the message does not give it.
	Nodes int
}

// ObstacleKind classifies the scheduler's reasons.
type ObstacleKind int

// These are the kinds of obstacle.
const (
	OtherObstacle ObstacleKind = iota
	LacksResource
	TooManyPods
	Tainted
	NotSelected
	Cordoned
	VolumeElsewhere
	AntiAffinity
	PodAffinity
	TopologySpread
)

// IsConstraint reports whether the obstacle depends on more than a node's own size, labels and taints, such as on other
// pods or on volumes.
func (o Obstacle) IsConstraint() bool {
	return slices.Contains([]ObstacleKind{OtherObstacle, VolumeElsewhere, AntiAffinity, PodAffinity, TopologySpread},
		o.Kind)
}

// These patterns match parts of a FailedScheduling message. The formats of old releases still turn up in pasted text.
var (
	// totalPattern matches "0/6 nodes are available".
	totalPattern = lazyregexp.New(`\b0/(\d{1,6}) nodes are available`)
	// countedPattern matches a reason such as "2 Insufficient cpu".
	countedPattern = lazyregexp.New(`(?:^|[:,] *)(\d{1,6}) (Insufficient \S*[^\s.,'"]|[A-Za-z][^,.{]*(?:\{[^}]*\})?)`)
	// trailingPattern matches a reason such as "Insufficient cpu (2)", the format up to Kubernetes 1.7.
	trailingPattern = lazyregexp.New(`(Insufficient \S+|\w+) \((\d{1,6})\)`)
	// uncountedPattern matches a bare "Insufficient cpu". Kubernetes up to 1.5 printed that once for each node, and
	// people also quote it on its own.
	uncountedPattern = lazyregexp.New(`Insufficient \S*[^\s.,'"]`)
)

// SchedulerReason returns the scheduler's message without its notes on preemption and on resource claims, which add
// nothing to the reason.
func SchedulerReason(message string) string {
	reason, _, _ := strings.Cut(message, "preemption:")
	reason, _, _ = strings.Cut(reason, "no new claims to deallocate")
	return strings.TrimSpace(reason)
}

// Obstacles parses the scheduler's message, and returns the reasons with the most common first. It also returns the
// number of nodes in the cluster, or zero if the message does not give it.
func Obstacles(message string) (obstacles []Obstacle, nodes int) {
	reason := SchedulerReason(message)
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	add := func(text string, nodes int) {
		o := parseObstacle(strings.TrimSpace(text))
		if i := slices.IndexFunc(obstacles, o.sameReason); i >= 0 {
			obstacles[i].Nodes += nodes
		} else {
			obstacles = append(obstacles, Obstacle{o.Kind, o.Name, nodes})
		}
	}
	const maxMatches = 50
	if total := totalPattern().FindStringSubmatch(reason); total != nil {
		nodes = number(total[1])
	}
	for _, match := range countedPattern().FindAllStringSubmatch(reason, maxMatches) {
		add(match[2], number(match[1]))
	}
	if len(obstacles) == 0 {
		for _, match := range trailingPattern().FindAllStringSubmatch(reason, maxMatches) {
			add(match[1], number(match[2]))
		}
	}
	if len(obstacles) == 0 {
		for _, text := range uncountedPattern().FindAllString(reason, maxMatches) {
			add(text, min(1, strings.Count(reason, "fit failure on node")))
		}
	}
	slices.SortStableFunc(obstacles, func(a, b Obstacle) int { return cmp.Compare(b.Nodes, a.Nodes) })
	return obstacles, nodes
}

func (o Obstacle) sameReason(other Obstacle) bool {
	return o.Kind == other.Kind && o.Name == other.Name
}

func parseObstacle(text string) Obstacle {
	has := func(part string) bool { return strings.Contains(text, part) }
	resource, lacks := strings.CutPrefix(text, "Insufficient ")
	switch {
	case has("Too many pods"), resource == "pods":
		return Obstacle{Kind: TooManyPods}
	case lacks:
		return Obstacle{Kind: LacksResource, Name: strings.ToLower(resource)}
	case has("taint"), has("Taints"):
		_, taint, _ := strings.Cut(text, "{")
		return Obstacle{Kind: Tainted, Name: strings.Trim(taint, ": }")}
	case has("volume node affinity"), has("PersistentVolume's node affinity"), has("volume zone"):
		return Obstacle{Kind: VolumeElsewhere}
	case has("anti-affinity"):
		return Obstacle{Kind: AntiAffinity}
	case has("pod affinity"):
		return Obstacle{Kind: PodAffinity}
	case has("topology spread"):
		return Obstacle{Kind: TopologySpread}
	case has("node selector"), has("match Pod's node affinity"), has("MatchNodeSelector"):
		return Obstacle{Kind: NotSelected}
	case has("were unschedulable"), has("NodeUnschedulable"):
		return Obstacle{Kind: Cordoned}
	}
	return Obstacle{Name: strings.TrimPrefix(text, "node(s) ")}
}

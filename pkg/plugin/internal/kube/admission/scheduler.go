package admission

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// Obstacle is one reason for which the scheduler passes over some nodes. A node may have several.
type Obstacle struct {
	Kind ObstacleKind
	// Name is the resource that they lack, their taint, or for another kind the scheduler's own words.
	Name string
	// Nodes is zero if the message does not count them.
	Nodes int
}

// ObstacleKind sorts the scheduler's reasons.
type ObstacleKind int

// The kinds of obstacle.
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

// IsConstraint reports whether it is a rule that a node's own size, labels and taints do not decide.
func (o Obstacle) IsConstraint() bool {
	return slices.Contains([]ObstacleKind{OtherObstacle, VolumeElsewhere, AntiAffinity, PodAffinity, TopologySpread},
		o.Kind)
}

var (
	totalPattern    = lazyregexp.New(`\b0/(\d{1,6}) nodes are available`)
	countedPattern  = lazyregexp.New(`(?:^|[:,] *)(\d{1,6}) (Insufficient \S*[^\s.,'"]|[A-Za-z][^,.{]*(?:\{[^}]*\})?)`)
	trailingPattern = lazyregexp.New(`(Insufficient \S+|\w+) \((\d{1,6})\)`) // up to Kubernetes 1.7
	eachPattern     = lazyregexp.New(`Insufficient \S*[^\s.,'"]`)            // up to 1.5, or quoted alone
)

// SchedulerReason is the scheduler's refusal without what follows "preemption:", which only repeats it.
func SchedulerReason(message string) string {
	reason, _, _ := strings.Cut(message, "preemption:")
	reason, _, _ = strings.Cut(reason, "no new claims to deallocate")
	return strings.TrimSpace(reason)
}

// Obstacles reads the scheduler's refusal, the commonest reason first. nodes is zero if it does not count them.
func Obstacles(message string) (obstacles []Obstacle, nodes int) {
	reason := SchedulerReason(message)
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	add := func(text string, nodes int) {
		o := obstacleIn(strings.TrimSpace(text))
		if i := slices.IndexFunc(obstacles, o.isLike); i >= 0 {
			obstacles[i].Nodes += nodes
		} else {
			obstacles = append(obstacles, Obstacle{o.Kind, o.Name, nodes})
		}
	}
	const most = 50
	if total := totalPattern().FindStringSubmatch(reason); total != nil {
		nodes = number(total[1])
	}
	for _, match := range countedPattern().FindAllStringSubmatch(reason, most) {
		add(match[2], number(match[1]))
	}
	if len(obstacles) == 0 {
		for _, match := range trailingPattern().FindAllStringSubmatch(reason, most) {
			add(match[1], number(match[2]))
		}
	}
	if len(obstacles) == 0 {
		for _, lack := range eachPattern().FindAllString(reason, most) {
			add(lack, min(1, strings.Count(reason, "fit failure on node")))
		}
	}
	slices.SortStableFunc(obstacles, func(a, b Obstacle) int { return cmp.Compare(b.Nodes, a.Nodes) })
	return obstacles, nodes
}

func (o Obstacle) isLike(other Obstacle) bool { return o.Kind == other.Kind && o.Name == other.Name }

func obstacleIn(text string) Obstacle {
	has := func(part string) bool { return strings.Contains(text, part) }
	switch resource, lacks := strings.CutPrefix(text, "Insufficient "); {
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

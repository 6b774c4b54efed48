package measure

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// replicaSetScaling is an event in which a Deployment scaled one of its ReplicaSets up or down.
type replicaSetScaling struct {
	replicaSet string
	up         bool
	at         time.Time
	// to is the new replica count. It is nil if the event's message is truncated.
	to *int32
}

var scalingMessage = lazyregexp.New(`Scaled (up|down) replica set (\S+)(?:.*? to (\d{1,9}))?`)

// scalingsIn parses the events in which a Deployment scaled a ReplicaSet, and skips all other events.
func scalingsIn(events []snapshot.Event) (steps []replicaSetScaling) {
	for _, event := range events {
		if match := scalingMessage().FindStringSubmatch(event.Message); match != nil {
			step := replicaSetScaling{replicaSet: match[2], up: match[1] == "up", at: event.Last}
			if to, err := strconv.Atoi(match[3]); err == nil {
				step.to = new(int32(to))
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// Rollout is a Deployment's change from one ReplicaSet to another, with the times of its first and last step.
type Rollout struct {
	Deployment  string
	First, Last time.Time
}

// RolloutsIn returns the rollouts that the events show.
func RolloutsIn(events []snapshot.Event) (rollouts []Rollout) {
	var order []string
	steps := map[string][]replicaSetScaling{}
	for _, step := range scalingsIn(events) {
		name := step.replicaSet[:max(0, strings.LastIndex(step.replicaSet, "-"))]
		if steps[name] == nil {
			order = append(order, name)
		}
		steps[name] = append(steps[name], step)
	}
	byTime := func(x, y replicaSetScaling) int { return x.at.Compare(y.at) }
	for _, name := range order {
		own := steps[name]
		if replacesPods(own) {
			rollouts = append(rollouts, Rollout{name, slices.MinFunc(own, byTime).at, slices.MaxFunc(own, byTime).at})
		}
	}
	return rollouts
}

// replacesPods reports whether the steps form a rollout, which scales several ReplicaSets and goes both up and down. A
// single ReplicaSet that grew and shrank is not a rollout.
func replacesPods(steps []replicaSetScaling) bool {
	var bothWays, severalSets bool
	for _, step := range steps {
		bothWays = bothWays || step.up != steps[0].up
		severalSets = severalSets || step.replicaSet != steps[0].replicaSet
	}
	return bothWays && severalSets
}

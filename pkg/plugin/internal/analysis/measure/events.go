package measure

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// scaling is a Deployment's change to one of its ReplicaSets.
type scaling struct {
	replicaSet string
	up         bool
	at         time.Time
	// to is nil if the message is cut short.
	to *int32
}

var scalingMessage = lazyregexp.New(`Scaled (up|down) replica set (\S+)(?:.*? to (\d{1,9}))?`)

func scalingsIn(events []snapshot.Event) (steps []scaling) {
	for _, event := range events {
		if match := scalingMessage().FindStringSubmatch(event.Message); match != nil {
			step := scaling{replicaSet: match[2], up: match[1] == "up", at: event.Last}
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
	steps := map[string][]scaling{}
	for _, step := range scalingsIn(events) {
		name := step.replicaSet[:max(0, strings.LastIndex(step.replicaSet, "-"))]
		if steps[name] == nil {
			order = append(order, name)
		}
		steps[name] = append(steps[name], step)
	}
	byTime := func(x, y scaling) int { return x.at.Compare(y.at) }
	for _, name := range order {
		if own := steps[name]; replacesPods(own) {
			rollouts = append(rollouts, Rollout{name, slices.MinFunc(own, byTime).at, slices.MaxFunc(own, byTime).at})
		}
	}
	return rollouts
}

// replacesPods tells a rollout from one ReplicaSet that only grew and shrank.
func replacesPods(steps []scaling) bool {
	var bothWays, severalSets bool
	for _, step := range steps {
		bothWays = bothWays || step.up != steps[0].up
		severalSets = severalSets || step.replicaSet != steps[0].replicaSet
	}
	return bothWays && severalSets
}

package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// A container starts within this time of its cause, which allows for scheduling and pulling an image.
	startDelay = 90 * time.Second
	clockSlack = 5 * time.Second
	// rolloutLength is how long after its ReplicaSet a pod is still taken as part of the rollout.
	rolloutLength = 10 * time.Minute
)

// trigger says why a container started, or nothing if that is not known.
func (a *analysis) trigger(s *spike, namespace string, workload *snapshot.Ref, hpa *replay) string {
	if s.restarted {
		return "The cause was a restart of the container."
	}
	shortlyBefore := func(t time.Time, within time.Duration) bool {
		return !t.IsZero() && t.Before(s.started.Add(clockSlack)) && s.started.Sub(t) < within
	}
	var revision *snapshot.Revision
	if i := slices.IndexFunc(a.Revisions, func(r snapshot.Revision) bool {
		return r.Namespace == namespace && strings.HasPrefix(s.pod, r.Name+"-") && shortlyBefore(r.CreatedAt, rolloutLength)
	}); i >= 0 {
		revision = &a.Revisions[i]
	}
	if hpa != nil {
		for _, event := range hpa.events() {
			grew := event.Reason == "SuccessfulRescale" && !strings.Contains(event.Message, "below target")
			if grew && shortlyBefore(event.Last, startDelay) && (revision == nil || event.Last.After(revision.CreatedAt)) {
				return "The cause was a scale-up by the HPA."
			}
		}
	}
	switch {
	case revision != nil && revision.Number == 1:
		return "The cause was its first rollout."
	case revision != nil && revision.Number > 1:
		return fmt.Sprintf("The cause was the rollout of revision %d.", revision.Number)
	case revision != nil:
		return "The cause was a rollout."
	case workload == nil:
		return ""
	}
	var grew, shrank bool
	for _, event := range a.EventsOf(workload.Kind, snapshot.Key{Namespace: namespace, Name: workload.Name}) {
		if direction, replicaSet := scaling(event); direction == "up" {
			grew = grew || shortlyBefore(event.Last, startDelay) && strings.HasPrefix(s.pod, replicaSet+"-")
		} else if direction == "down" {
			shrank = shrank || event.Last.Sub(s.started).Abs() < rolloutLength && !strings.HasPrefix(s.pod, replicaSet+"-")
		}
	}
	switch {
	case grew && shrank:
		return "The cause was a rollout."
	case grew:
		return "The cause was a scale-up."
	}
	return ""
}

var scalingMessage = regexp.MustCompile(`Scaled (up|down) replica set (\S+)`)

func scaling(event snapshot.Event) (direction, replicaSet string) {
	if match := scalingMessage.FindStringSubmatch(event.Message); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

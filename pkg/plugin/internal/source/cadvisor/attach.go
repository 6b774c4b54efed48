package cadvisor

import (
	"path"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Attach sets the cgroup of each pod and running container from the page.
func (p *Page) Attach(pods []*snapshot.Pod) {
	p.update(pods, func(_, fresh *snapshot.Cgroup) *snapshot.Cgroup { return fresh })
}

// Extend appends the page's counters to each cgroup that already has an older reading.
func (p *Page) Extend(pods []*snapshot.Pod) { p.update(pods, appendReading) }

// update sets the cgroup of each pod and container to the result of merge. merge receives the cgroup that is already
// known and the cgroup from the page, either of which may be nil.
func (p *Page) update(pods []*snapshot.Pod, merge func(known, fresh *snapshot.Cgroup) *snapshot.Cgroup) {
	for _, pod := range pods {
		cgroups := p.byPod[pod.Key]
		pod.Cgroup = merge(pod.Cgroup, newest(cgroups, func(g *cgroup) bool { return g.isPod(pod.UID) }))
		for i := range pod.Containers {
			c := &pod.Containers[i]
			c.Cgroup = merge(c.Cgroup, newest(cgroups, func(g *cgroup) bool { return g.isContainer(c) }))
		}
	}
}

// appendReading appends the fresh counters to the known cgroup, if they are newer and the cgroup has not restarted.
func appendReading(known, fresh *snapshot.Cgroup) *snapshot.Cgroup {
	if known == nil || fresh == nil || !known.StartedAt.Equal(fresh.StartedAt) {
		return known
	}
	if fresh.Counters[0].Time.After(known.Counters[len(known.Counters)-1].Time) {
		known.Counters = append(known.Counters, fresh.Counters[0])
	}
	return known
}

// isPod reports whether g is the pod-level cgroup of the pod with this UID. It returns false for the pod's sandbox, and
// for an earlier pod with the same name. The systemd cgroup driver writes a UID's dashes as underscores.
func (g *cgroup) isPod(uid string) bool {
	return g.container == "" && g.image == "" && g.name == "" &&
		strings.Contains(strings.ReplaceAll(path.Base(g.id), "_", "-"), "pod"+uid)
}

var containerIDPattern = lazyregexp.New(`[0-9a-f]{64}`)

// isContainer reports whether g belongs to the container's current run. After a restart, the page keeps the previous
// run for a while. A cgroup whose names contain no container ID is matched by the container's name alone.
func (g *cgroup) isContainer(c *snapshot.Container) bool {
	names := g.id + " " + g.name
	return g.container == c.Name && (strings.Contains(names, c.ID) || !containerIDPattern().MatchString(names))
}

// newest returns the most recently started cgroup that matches and has CPU counters, or nil.
func newest(cgroups []*cgroup, matches func(*cgroup) bool) *snapshot.Cgroup {
	var found *cgroup
	for _, g := range cgroups {
		hasCounters := g.counters.UsageSeconds != nil || g.counters.Periods != nil
		if hasCounters && matches(g) && (found == nil || g.facts.StartedAt.After(found.facts.StartedAt)) {
			found = g
		}
	}
	if found == nil {
		return nil
	}
	facts := found.facts
	facts.Counters = []snapshot.Counters{found.counters}
	return &facts
}

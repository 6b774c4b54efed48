package cadvisor

import (
	"path"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Attach gives each pod and running container its cgroup.
func (p *Page) Attach(pods []*snapshot.Pod) {
	p.update(pods, func(_, fresh *snapshot.Cgroup) *snapshot.Cgroup { return fresh })
}

// Extend adds the page's reading to each cgroup that has an older one.
func (p *Page) Extend(pods []*snapshot.Pod) { p.update(pods, extended) }

// update sets the cgroup of each pod and container from the one that it has and the page's. Either may be nil.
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

func extended(known, fresh *snapshot.Cgroup) *snapshot.Cgroup {
	if known == nil || fresh == nil || !known.StartedAt.Equal(fresh.StartedAt) {
		return known
	}
	if fresh.Counters[0].Time.After(known.Counters[len(known.Counters)-1].Time) {
		known.Counters = append(known.Counters, fresh.Counters[0])
	}
	return known
}

// isPod tells the pod's own cgroup from its sandbox's, and from that of an earlier pod with the same name.
// The systemd driver writes a UID's dashes as underscores.
func (g *cgroup) isPod(uid string) bool {
	return g.container == "" && g.image == "" && g.name == "" &&
		strings.Contains(strings.ReplaceAll(path.Base(g.id), "_", "-"), "pod"+uid)
}

var runtimeID = lazyregexp.New(`[0-9a-f]{64}`)

// isContainer tells the present run from an earlier one, which the page keeps for a while after a restart.
func (g *cgroup) isContainer(c *snapshot.Container) bool {
	names := g.id + " " + g.name
	return g.container == c.Name && (strings.Contains(names, c.ID) || !runtimeID().MatchString(names))
}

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

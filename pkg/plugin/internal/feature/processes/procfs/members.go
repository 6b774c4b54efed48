package procfs

import (
	"slices"
	"strings"
)

// members decides which of the visible processes belong to the container. With shareProcessNamespace or hostPID, the
// script also sees those of other containers.
type members struct {
	reader int
	// parents and cgroups hold each process's parent and cgroup, by PID.
	parents map[int]int
	cgroups map[int]string
	// root is the container's cgroup. It is empty if the cgroups are unknown or are not to be compared.
	root string
}

func (o *output) members() members {
	m := members{reader: o.reader, parents: map[int]int{}, cgroups: map[int]string{}}
	for _, p := range o.readings[0].processes {
		m.parents[p.pid] = p.parent
	}
	for _, p := range slices.Concat(o.scans[0], o.scans[1]) {
		m.parents[p.pid] = p.parent
		if p.cgroup != "" {
			m.cgroups[p.pid] = p.cgroup
		}
	}
	m.root = m.cgroups[o.subject]
	// In its own cgroup namespace the container is the root, even if it has put the script into a cgroup below that.
	if m.root != "" && !isOutsideNamespace(m.root) && !strings.Contains(m.root, "kubepods") {
		m.root = "/"
	}
	return m
}

func isOutsideNamespace(cgroup string) bool { return strings.HasPrefix(cgroup+"/", "/../") }

// has reports whether a process belongs to the container, and not to the script.
func (m members) has(pid int) bool { return !m.isScript(pid) && m.isInCgroup(pid) }

// isInCgroup reports whether a process is in the container's cgroup or below it. It assumes so if either is unknown.
func (m members) isInCgroup(pid int) bool {
	cgroup := m.cgroups[pid]
	switch {
	case m.root == "" || cgroup == "":
		return true
	case m.root == "/":
		return !isOutsideNamespace(cgroup)
	}
	return strings.HasPrefix(cgroup+"/", m.root+"/")
}

// maxGenerations bounds a walk from a process to its ancestors, since a changed text may make them a cycle.
const maxGenerations = 16

// ancestor returns the nearest of a process and its ancestors that matches, or false if none does.
func (m members) ancestor(pid int, matches func(pid int) bool) (_ int, found bool) {
	for range maxGenerations {
		if matches(pid) {
			return pid, true
		}
		if pid, found = m.parents[pid]; !found {
			break
		}
	}
	return 0, false
}

// isScript reports whether a process is the script, or was started by it.
func (m members) isScript(pid int) bool {
	_, found := m.ancestor(pid, func(pid int) bool { return pid == m.reader })
	return found
}

package read

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// commandLine is what the last command says about its output.
type commandLine struct {
	kube.ObjectRef
	// resource is what it lists, also where it names no object.
	resource                              string
	containers, allNamespaces, ofCapacity bool
	// selects says that it leaves out some pods, and watches that it prints each change.
	selects, watches bool
}

const capacityPlugin = "resource-capacity"

var (
	programs = []string{"kubectl", "kubectl.exe", "microk8s.kubectl", "oc", "k", "kube-capacity"}
	verbs    = []string{"get", "top", "describe", "exec", "events", capacityPlugin}
)

const longestCommand = 16

func (s *scanner) readCommand() int {
	program := restored(strings.TrimLeft(s.at(0), "$#%"), "kubectl")
	if !slices.Contains(programs, program) {
		return 0
	}
	var c commandLine
	var args []string
	if program == "kube-capacity" && (s.startsLine(1) || strings.HasPrefix(s.at(1), "-")) {
		args = []string{capacityPlugin}
	}
	n, ownColumns := 1, false
	// Where lines are joined, the output follows at once. It starts with a capital, a quote or a key.
	for ; n < longestCommand && !s.startsLine(n) && !strings.ContainsAny(s.gapBefore(n), "{`"); n++ {
		word := s.at(n)
		flag, value, hasValue := strings.Cut(word, "=")
		looksLikeOutput := strings.ToLower(word) != word || strings.ContainsAny(word, `:"_`) || isDigit(word)
		if word[0] != '-' && (looksLikeOutput || len(args) > 3) {
			break
		}
		if !hasValue && slices.Contains([]string{"-n", "--namespace", "-o", "-l", "-c", "--context"}, flag) {
			n++
			value = s.at(n)
		}
		ownColumns = ownColumns || strings.Contains(word+value, "custom-columns")
		switch {
		case word[0] == '-' && !strings.Contains(s.gapBefore(n), "|"):
			c.setFlag(flag, value)
		case strings.Contains(s.gapBefore(n), "|"):
			args = append(args, "", "", "", "")
		case word != "adm":
			args = append(args, strings.Split(word, "/")...)
		}
	}
	if len(args) == 0 || !slices.Contains(verbs, args[0]) {
		return 0
	}
	if args[0] == "exec" && len(args) > 1 && args[1] != "pod" {
		args = slices.Insert(args, 1, "pod")
	}
	if len(args) > 1 {
		c.resource = args[1]
	}
	if len(args) > 2 && isName(args[2]) && args[0] != capacityPlugin {
		c.Kind, c.Name = args[1], args[2]
	}
	s.endBlock()
	if s.command = c; ownColumns {
		s.table.format = unknownTable
	}
	s.line.used = s.line.used || s.startsLine(n)
	return 1 // the rest may already be output
}

func (c *commandLine) setFlag(flag, value string) {
	switch flag {
	case "-n", "--namespace":
		if c.selects = true; isName(value) {
			c.Namespace = value
		}
	case "-l", "--pod-labels", "--namespace-labels":
		c.selects = true
	case "-A", "--all-namespaces":
		c.allNamespaces = true
	case "--containers":
		c.containers = true
	case "--show-capacity":
		c.ofCapacity = value != "false"
	case "-w", "--watch":
		c.watches = true
	}
}

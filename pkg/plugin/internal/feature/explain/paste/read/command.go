package read

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// commandLine is what the last pasted command says about the output that follows it.
type commandLine struct {
	kube.ObjectRef
	// resource is the type of resource that the command lists. Unlike Kind, it is set even if no object is named.
	resource                              string
	containers, allNamespaces, ofCapacity bool
	// filtered is true if a namespace or a selector leaves out some pods. watches is true for --watch.
	filtered, watches bool
}

const capacityPlugin = "resource-capacity"

var (
	programs = []string{"kubectl", "kubectl.exe", "microk8s.kubectl", "oc", "k", "kube-capacity"}
	verbs    = []string{"get", "top", "describe", "exec", "events", capacityPlugin}
)

// longestCommand is the most words of a command that are read.
const longestCommand = 16

// readCommand reads a kubectl or kube-capacity command, which starts a new block.
func (s *scanner) readCommand() int {
	program := restoreFirstChar(strings.TrimLeft(s.at(0), "$#%"), "kubectl")
	if !slices.Contains(programs, program) {
		return 0
	}
	var c commandLine
	var args []string
	if program == "kube-capacity" && (s.startsLine(1) || strings.HasPrefix(s.at(1), "-")) {
		args = []string{capacityPlugin}
	}
	n, customColumns := 1, false
	// Where lines are joined, the output directly follows the command. It starts with a capital, a digit, a quote or a
	// key.
	for ; n < longestCommand && !s.startsLine(n) && !strings.ContainsAny(s.separatorBefore(n), "{`"); n++ {
		word := s.at(n)
		flag, value, hasValue := strings.Cut(word, "=")
		looksLikeOutput := strings.ToLower(word) != word || strings.ContainsAny(word, `:"_`) || startsWithDigit(word)
		if word[0] != '-' && (looksLikeOutput || len(args) > 3) {
			break
		}
		if !hasValue && slices.Contains([]string{"-n", "--namespace", "-o", "-l", "-c", "--context"}, flag) {
			n++
			value = s.at(n)
		}
		customColumns = customColumns || strings.Contains(word+value, "custom-columns")
		switch {
		case word[0] == '-' && !strings.Contains(s.separatorBefore(n), "|"):
			c.setFlag(flag, value)
		case strings.Contains(s.separatorBefore(n), "|"):
			// The words after a pipe belong to another program. The padding keeps them from counting as arguments.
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
	s.command = c
	if customColumns {
		s.table.format = unknownTable
	}
	s.line.used = s.line.used || s.startsLine(n)
	return 1 // Only the program's name is consumed, because the words after it may already be output.
}

func (c *commandLine) setFlag(flag, value string) {
	switch flag {
	case "-n", "--namespace":
		c.filtered = true
		if isName(value) {
			c.Namespace = value
		}
	case "-l", "--pod-labels", "--namespace-labels":
		c.filtered = true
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

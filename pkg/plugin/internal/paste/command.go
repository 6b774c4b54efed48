package paste

import (
	"slices"
	"strings"
)

// commandLine is what the last kubectl command says about its output.
type commandLine struct {
	namespace string
	// kind and name are those of the one object that it asks for.
	kind, name                            string
	containers, allNamespaces, ofCapacity bool
}

var (
	programs = []string{"kubectl", "kubectl.exe", "microk8s.kubectl", "oc", "k"}
	verbs    = []string{"get", "top", "describe", "exec", "events"}
)

const longestCommand = 16

func (s *scanner) readCommand() int {
	program := restored(strings.TrimLeft(s.at(0), "$#%"), "kubectl")
	if !slices.Contains(programs, program) {
		return 0
	}
	var c commandLine
	var args []string
	n := 1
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
		switch {
		case (flag == "-n" || flag == "--namespace") && isName(value):
			c.namespace = value
		case flag == "-A", flag == "--all-namespaces":
			c.allNamespaces = true
		case flag == "--containers":
			c.containers = true
		case flag == "--show-capacity":
			c.ofCapacity = value != "false"
		case word[0] != '-' && word != "adm" && !strings.Contains(s.gapBefore(n), "|"):
			args = append(args, strings.Split(word, "/")...)
		case strings.Contains(s.gapBefore(n), "|"):
			args = append(args, "", "", "", "")
		}
	}
	if len(args) == 0 || !slices.Contains(verbs, args[0]) {
		return 0
	}
	if args[0] == "exec" && len(args) > 1 && args[1] != "pod" {
		args = slices.Insert(args, 1, "pod")
	}
	if len(args) > 2 && isName(args[2]) {
		c.kind, c.name = args[1], args[2]
	}
	s.endBlock()
	s.command = c
	return 1 // the rest may already be output
}

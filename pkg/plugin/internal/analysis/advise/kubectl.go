package advise

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// kubectl writes commands that are safe to paste into a POSIX shell. It writes none where it cannot be sure of that.
type kubectl struct {
	connection Connection
	// minor is the N of its Kubernetes 1.N.
	minor int
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func validNames(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 })
}

func (k kubectl) line(namespace string, args ...string) string {
	if k.connection.MayLeadElsewhere {
		return ""
	}
	return shellLine(slices.Concat([]string{"kubectl"}, k.connection.words(), []string{"-n", namespace}, args))
}

// inspect asks this plugin about a workload or a node. A plugin's flags go after its name.
func (k kubectl) inspect(o snapshot.Object) string {
	if k.connection.MayLeadElsewhere || !validNames(o.Name, strings.ToLower(o.Kind)) {
		return ""
	}
	words := slices.Concat([]string{"kubectl", "cpuwhy"}, k.connection.words())
	if o.Namespace != "" {
		words = append(words, "-n", o.Namespace)
	}
	return shellLine(append(words, strings.ToLower(o.Kind)+"/"+o.Name))
}

// shellLine is empty if some word cannot be printed as it is.
func shellLine(words []string) string {
	for i, word := range words {
		if word != report.Printable(word) {
			return ""
		}
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

type anyPatch interface {
	podPatch | workloadPatch | hpaPatch | quotaPatch | []operation
}

// patchLine is a kubectl patch command, with the patch as its last argument.
func patchLine[P anyPatch](k kubectl, namespace string, patch P, args ...string) string {
	text, err := json.Marshal(patch)
	if err != nil {
		return ""
	}
	return k.line(namespace, slices.Concat([]string{"patch"}, args, []string{"-p", string(text)})...)
}

func quantity(millicores int64) string { return fmt.Sprintf("%dm", millicores) }

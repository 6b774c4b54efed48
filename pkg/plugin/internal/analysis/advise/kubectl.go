package advise

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// kubectl writes commands that are safe to paste into a POSIX shell. It writes none where it cannot be sure of that.
type kubectl struct {
	connection request.Connection
	// minor is the N of its Kubernetes 1.N.
	minor int
}

func validNames(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 })
}

func (k kubectl) line(namespace string, args ...string) string {
	if k.connection.MayLeadElsewhere {
		return ""
	}
	return request.ShellLine(slices.Concat([]string{"kubectl"}, k.connection.Args(), []string{"-n", namespace}, args))
}

// inspect asks this plugin about a workload or a node. A plugin's flags go after its name.
func (k kubectl) inspect(o snapshot.Object) string {
	if k.connection.MayLeadElsewhere || !validNames(o.Name, strings.ToLower(o.Kind)) {
		return ""
	}
	words := slices.Concat([]string{"kubectl", "cpuwhy"}, k.connection.Args())
	if o.Namespace != "" {
		words = append(words, "-n", o.Namespace)
	}
	return request.ShellLine(append(words, strings.ToLower(o.Kind)+"/"+o.Name))
}

type anyPatch interface {
	podPatch | workloadPatch | json.RawMessage | quotaPatch | []operation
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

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

// kubectl writes commands that are safe to paste into a POSIX shell. Its methods return "" if they cannot be sure that
// a command is safe.
type kubectl struct {
	connection request.Connection
	// minor is the cluster's minor version, the N of Kubernetes 1.N.
	minor int
}

// validNames reports whether all the names are valid Kubernetes object names.
func validNames(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 })
}

// line returns a kubectl command with the connection's flags and the namespace. It returns "" if the command might
// reach another cluster than the one that was read.
func (k kubectl) line(namespace string, args ...string) string {
	if k.connection.MayLeadElsewhere {
		return ""
	}
	return request.ShellLine(slices.Concat([]string{"kubectl"}, k.connection.Args(), []string{"-n", namespace}, args))
}

// InspectCommand returns the command that runs this plugin on an object, with further flags. It returns "" if no
// command is safe to paste.
func (a *Advisor) InspectCommand(o snapshot.Object, flags ...string) string {
	return a.kubectl.inspect(o, flags...)
}

// KubectlCommand returns the kubectl command with these arguments. It returns "" if no command is safe to paste.
func (a *Advisor) KubectlCommand(namespace string, args ...string) string {
	return a.kubectl.line(namespace, args...)
}

// inspect returns the command that runs this plugin on an object. It cannot use line, because kubectl needs a plugin's
// flags after the plugin's name.
func (k kubectl) inspect(o snapshot.Object, flags ...string) string {
	if k.connection.MayLeadElsewhere || !validNames(o.Name, strings.ToLower(o.Kind)) {
		return ""
	}
	args := slices.Concat([]string{"kubectl", "cpuwhy"}, k.connection.Args())
	if o.Namespace != "" {
		args = append(args, "-n", o.Namespace)
	}
	args = append(args, strings.ToLower(o.Kind)+"/"+o.Name)
	return request.ShellLine(append(args, flags...))
}

// anyPatch lists the types that are encoded as the body of a patch.
type anyPatch interface {
	podPatch | workloadPatch | json.RawMessage | quotaPatch | []operation
}

// patchLine returns a kubectl patch command, with the patch as its last argument.
func patchLine[P anyPatch](k kubectl, namespace string, patch P, args ...string) string {
	text, err := json.Marshal(patch)
	if err != nil {
		return ""
	}
	return k.line(namespace, slices.Concat([]string{"patch"}, args, []string{"-p", string(text)})...)
}

func quantity(millicores int64) string { return fmt.Sprintf("%dm", millicores) }

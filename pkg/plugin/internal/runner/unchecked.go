package runner

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// An answer must not pass --fail-on merely because nothing was checked. The functions in this file return the error for
// such an answer, and nil for an answer that checked something.

// workloadsUnchecked returns an error if an answer about pods or HPAs checked nothing. The argument what is the plural
// of the kind that was asked for.
func workloadsUnchecked(r *report.Report, facts *snapshot.Snapshot, req request.Request, what string) error {
	q := req.Query
	withPods, withAny := sets.New[string](), sets.New[string]()
	for _, pod := range facts.Pods {
		withPods.Insert(pod.Namespace)
	}
	for _, hpa := range facts.HPAs {
		withAny.Insert(hpa.Namespace)
	}
	withAny = withAny.Union(withPods)
	hasPods := withPods.Has(q.Namespace) || q.Namespace == "" && len(withPods) > 0
	unchecked := files.Unchecked(facts)
	switch {
	case q.Namespace != "" && !withAny.Has(q.Namespace) && len(withAny) > 0:
		return output.CheckedNothing(fmt.Sprintf("-n %s selects none of the input, which is in %s",
			q.Namespace, words.List(sets.List(withAny))))
	case unchecked != "" && !hasPods:
		return errors.New("--fail-on could not check any object that creates pods. " + unchecked)
	case req.Window.IsSet() && len(r.Timelines) == 0 && len(r.Pods)+len(r.HPAs) > 0:
		return errors.New("--fail-on could not check any of the time that you asked about; the gaps say why")
	case r.OnlySettings:
		return errors.New("--fail-on could not check CPU usage, throttling or HPA decisions; the gaps say why")
	case len(r.Pods)+len(r.HPAs) > 0:
		return nil
	case !q.Labels.Empty() || !q.Fields.Empty():
		return output.CheckedNothing("the selector matches no " + what)
	case len(q.Targets) > 0:
		return output.CheckedNothing("the named objects have no " + what)
	case q.Namespace != "":
		return output.CheckedNothing("namespace " + q.Namespace + " has no " + what)
	}
	return output.CheckedNothing("there are no " + what)
}

// nodesUnchecked returns an error if an answer about nodes checked nothing, or could not check --node-budget.
func nodesUnchecked(nodes []report.Node, hasBudget bool) error {
	lacksRequests := func(n report.Node) bool { return n.Requested == nil }
	hasFigures := func(n report.Node) bool { return n.Requested != nil || n.Usage != nil }
	switch {
	case hasBudget && (len(nodes) == 0 || slices.ContainsFunc(nodes, lacksRequests)):
		return errors.New("--node-budget could not be checked: no node was selected, or a node's requests are unknown")
	case len(nodes) == 0:
		return output.CheckedNothing("no node was selected")
	case !slices.ContainsFunc(nodes, hasFigures):
		return output.CheckedNothing("neither the usage nor the requests of any node are known")
	}
	return nil
}

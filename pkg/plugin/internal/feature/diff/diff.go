// Package diff is the diff command. It pairs the objects in manifests with the live ones, and turns each workload's
// differences into a what-if.
package diff

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// Manifests returns the source of the files to compare. Objects that name no namespace are put in the given one.
type Manifests func(namespace string) source.Source

// Run compares the manifests with the runner's source, and prints the answer. It returns an error if nothing could be
// compared.
func Run(ctx context.Context, r *runner.Runner, manifests Manifests) error {
	var nothingCompared error
	err := r.RunWith(ctx, func(ctx context.Context) (runner.Reading, error) {
		defer r.Source.Close()
		files, err := readManifests(ctx, r.Source, manifests)
		if err != nil {
			return runner.Reading{}, err
		}
		live, err := r.Source.ReadWith(ctx, func(client *cluster.Client) (*snapshot.Snapshot, error) {
			return readLive(ctx, client, files, r.Analyzer.SavePath != "")
		})
		if err != nil {
			return runner.Reading{}, err
		}
		live.Given = r.Analyzer.Given
		c := compare(r.Analyzer, live, files)
		if r.Analyzer.Window.IsSet() {
			if err := c.addBacktests(ctx, r); err != nil {
				return runner.Reading{}, err
			}
		}
		return runner.Reading{Facts: live, Answer: func(analysis.Analyzer) (output.Answer, error) {
			nothingCompared = c.nothingCompared()
			return output.Answer{Report: c.report(), View: show, Unchecked: c.unchecked(), OnlyChange: true}, nil
		}}, nil
	})
	if err != nil {
		return err
	}
	return nothingCompared
}

// readManifests reads the files to compare. As for kubectl, their default namespace is that of -n or of the context.
// With a base and no -n, it is the base's namespace if that has only one.
func readManifests(ctx context.Context, live source.Source, manifests Manifests) (*snapshot.Snapshot, error) {
	namespace, err := live.Namespace()
	if err != nil {
		return nil, err
	}
	if namespace == "" {
		base, err := live.ReadWith(ctx, nil)
		if err != nil {
			return nil, err
		}
		namespace = onlyNamespaceOf(base)
	}
	files, err := manifests(namespace).ReadWith(ctx, nil)
	if err == nil && files.Input == nil {
		return nil, errors.New("-f takes the manifests to apply, and this is a snapshot; give that to --base")
	}
	return files, err
}

func onlyNamespaceOf(base *snapshot.Snapshot) string {
	namespaces := sets.New[string]()
	for _, w := range base.Workloads {
		namespaces.Insert(w.Namespace)
	}
	if len(namespaces) != 1 {
		return metav1.NamespaceDefault
	}
	return sets.List(namespaces)[0]
}

// SuggestForMixedInput is an extension of the pod and hpa commands. It points to diff if their input has both a
// manifest and what runs under its name.
func SuggestForMixedInput(a *analysis.Analysis) func(*report.Report) error {
	return func(r *report.Report) error {
		if a.Survey.Cluster.Facts.Manifests != nil {
			r.Gaps = append(r.Gaps, report.Gap{
				What: "what applying the manifests would do to what runs",
				Why:  "each is checked on its own here",
				Next: "Compare them: kubectl cpuwhy diff -f MANIFESTS --base DUMP",
			})
		}
		return nil
	}
}

package source

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/interrupt"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/demo"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/kubeconfig"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Files is the Source for saved snapshots, manifests, dumps and the demo. It reads its input only once, because
// standard input cannot be read again.
type Files struct {
	Input files.Input
	// Demo is true if the built-in snapshot replaces Input.
	Demo       bool
	Kubeconfig *kubeconfig.Config
	// ValidateIgnores returns an error if an annotation names a finding that does not exist.
	ValidateIgnores func(ids []string) error

	once    sync.Once
	loaded  atomic.Pointer[snapshot.Snapshot]
	loadErr error
}

// load reads the input on the first call, and returns the same result afterwards. It stops waiting on an interrupt,
// because standard input may never end.
func (f *Files) load(ctx context.Context) (*snapshot.Snapshot, error) {
	f.once.Do(func() {
		var facts *snapshot.Snapshot
		facts, f.loadErr = interrupt.Run(ctx, f.readInput)
		f.loaded.Store(facts)
	})
	return f.loaded.Load(), f.loadErr
}

func (f *Files) readInput() (*snapshot.Snapshot, error) {
	if f.Demo {
		return demo.Snapshot()
	}
	timeout, err := f.Kubeconfig.RequestTimeout()
	if err != nil {
		return nil, err
	}
	in := f.Input
	in.Namespace = cmp.Or(in.Namespace, f.Kubeconfig.NamespaceFlag(), metav1.NamespaceDefault)
	in.Timeout = timeout
	facts, err := files.Read(in)
	if err != nil {
		return nil, err
	}
	return facts, f.checkAnnotations(facts)
}

// checkAnnotations returns an error if an ignore annotation names an unknown finding. In a file such a typo can be
// fixed at once, whereas on a cluster it is only reported as a gap.
func (f *Files) checkAnnotations(facts *snapshot.Snapshot) error {
	if facts.Input == nil {
		return nil
	}
	for _, object := range facts.Ignoring() {
		if err := f.ValidateIgnores(object.Ignores); err != nil {
			place := facts.Input.Written[object.ID()].Place
			return fmt.Errorf("%s: %s on %s: %s", place, snapshot.IgnoreAnnotation, object.Ref, err.Error())
		}
	}
	return nil
}

// Read implements Source.
func (f *Files) Read(ctx context.Context, req request.Request, _ Hooks) (*snapshot.Snapshot, snapshot.Found, error) {
	var found snapshot.Found
	facts, err := f.load(ctx)
	if err != nil {
		return nil, found, err
	}
	if from, _ := req.Window.Resolve(facts.CapturedAt); f.Demo && !from.IsZero() {
		demo.AddSimulatedHistory(facts, facts.CapturedAt.Sub(from))
	}
	switch req.Kind {
	case snapshot.NodeKind:
		found.Nodes, err = snapshot.FindNodes(facts.Nodes, req.Query)
	case snapshot.HPAKind:
		found.HPAs, err = snapshot.FindHPAs(facts.HPAs, req.Query)
	default:
		found, err = snapshot.NewIndex(facts).FindPods(req.Query)
	}
	return facts, found, err
}

// Histories implements Source. It yields nothing, because a file's history is already in its snapshot.
func (*Files) Histories(
	context.Context, request.Request, *snapshot.Snapshot, []snapshot.Object,
) iter.Seq[WorkloadHistory] {
	return func(func(WorkloadHistory) bool) {}
}

// OpenStore implements Source. There is no store, because a file's history is already in its snapshot.
func (*Files) OpenStore(context.Context, *snapshot.Snapshot, []snapshot.Object) (*prometheus.Store, *snapshot.Gap) {
	return nil, nil
}

// Close implements Source.
func (*Files) Close() {}

// ReadWith implements Source. It returns the loaded snapshot, which contains whatever the feature read when the file
// was saved.
func (f *Files) ReadWith(
	ctx context.Context, _ func(*cluster.Client) (*snapshot.Snapshot, error),
) (*snapshot.Snapshot, error) {
	return f.load(ctx)
}

// Connection implements Source.
func (f *Files) Connection() request.Connection {
	facts := f.loaded.Load()
	if facts == nil {
		return f.Kubeconfig.Connection()
	}
	connection := f.Kubeconfig.ConnectionFor(facts)
	connection.MayLeadElsewhere = !f.Demo && !f.Kubeconfig.TargetsClusterOf(facts)
	return connection
}

// Notice implements Source.
func (f *Files) Notice(facts *snapshot.Snapshot, clock words.Clock) string {
	captured := clock.Timestamp(facts.CapturedAt)
	switch {
	case f.Demo:
		return "Demo: a snapshot saved from a real test cluster, not yours."
	case facts.CapturedAt.IsZero():
		return ""
	case facts.Context != "":
		return report.Printable(fmt.Sprintf("From a file: context %s at %s.", facts.Context, captured))
	}
	return "From a file: as of " + captured + "."
}

// Save implements Source.
func (*Files) Save(path string, facts *snapshot.Snapshot) error { return files.Save(path, facts) }

// Namespace implements Finder. It returns only the value of -n, because files are read in all namespaces by default.
func (f *Files) Namespace() (string, error) { return f.Kubeconfig.NamespaceFlag(), nil }

// Lookup implements Finder.
func (f *Files) Lookup(ctx context.Context, namespace, name string) ([]snapshot.Object, error) {
	facts, err := f.load(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.NewIndex(facts).Lookup(namespace, name, snapshot.AnyKind)
}

// Serves implements Finder.
func (f *Files) Serves(ctx context.Context, typed string) bool {
	facts, err := f.load(ctx)
	return err == nil && snapshot.NewIndex(facts).HasWorkloadType(typed)
}

// PodSpecs implements Finder.
func (f *Files) PodSpecs(ctx context.Context, q snapshot.Query) (snapshot.Found, error) {
	facts, err := f.load(ctx)
	if err != nil {
		return snapshot.Found{}, err
	}
	return snapshot.NewIndex(facts).FindPods(q)
}

// Names implements Finder.
func (f *Files) Names(ctx context.Context, kind snapshot.BuiltIn, namespace string) ([]string, error) {
	facts, err := f.load(ctx)
	if err != nil {
		return nil, err
	}
	return namesIn(facts, kind, namespace), nil
}

// namesIn returns the names of the snapshot's objects of a kind. For NamespaceKind it returns the namespace of every
// object, so the result may hold duplicates.
func namesIn(facts *snapshot.Snapshot, kind snapshot.BuiltIn, namespace string) []string {
	var names []string
	add := func(ofKind, inNamespace, name string) {
		switch {
		case kind == NamespaceKind:
			names = append(names, inNamespace)
		case kind.Kind == ofKind && (namespace == "" || namespace == inNamespace):
			names = append(names, name)
		}
	}
	for _, pod := range facts.Pods {
		add(snapshot.PodKind.Kind, pod.Namespace, pod.Name)
	}
	for _, hpa := range facts.HPAs {
		add(snapshot.HPAKind.Kind, hpa.Namespace, hpa.Name)
	}
	for _, workload := range facts.Workloads {
		add(workload.Kind, workload.Namespace, workload.Name)
	}
	for _, service := range facts.Services {
		add(snapshot.ServiceKind.Kind, service.Namespace, service.Name)
	}
	for _, node := range facts.Nodes {
		add(snapshot.NodeKind.Kind, "", node.Name)
	}
	return names
}

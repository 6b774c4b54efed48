// Package source provides the facts that the plugin analyzes, either from a live cluster and its Prometheus or from
// files. Apart from a feature's own readers, only this package and its subpackages read from outside the process.
package source

import (
	"context"
	"iter"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Source provides the facts for a request. Live and Files implement it.
type Source interface {
	Finder

	// Read returns a snapshot, and the objects in it that the request selects.
	Read(context.Context, request.Request, Hooks) (*snapshot.Snapshot, snapshot.Found, error)
	// Histories yields the history of one workload at a time, and must be called after Read or ReadWith. It yields
	// nothing if the snapshot already contains the history.
	Histories(context.Context, request.Request, *snapshot.Snapshot, []snapshot.Object) iter.Seq[WorkloadHistory]
	// OpenStore returns the store from which the caller reads the histories of many workloads, or else a gap that says
	// why there is none. It must be called after Read. Both results are nil if the history can only be in the
	// snapshot.
	OpenStore(context.Context, *snapshot.Snapshot, []snapshot.Object) (*prometheus.Store, *snapshot.Gap)
	// Close frees what the other methods have opened. The source can be read again afterwards.
	Close()
	// ReadWith replaces Read for a feature that has its own way to read a cluster.
	ReadWith(context.Context, func(*cluster.Client) (*snapshot.Snapshot, error)) (*snapshot.Snapshot, error)

	// Connection returns the flags that a suggested command needs to reach the cluster that the facts describe.
	Connection() request.Connection
	// Notice returns a warning that the figures are not live, so that nobody acts on old data. It returns an empty
	// string for a live cluster.
	Notice(*snapshot.Snapshot, words.Clock) string
	// Save writes the snapshot to a file.
	Save(path string, facts *snapshot.Snapshot) error
}

// Finder resolves object names for the command line and for shell completion.
type Finder interface {
	// Namespace returns the namespace to search unless -A is given. An empty string means all namespaces.
	Namespace() (string, error)
	// Lookup returns the objects, of any kind, that a NAME without a TYPE refers to.
	Lookup(ctx context.Context, namespace, name string) ([]snapshot.Object, error)
	// Serves reports whether typed is a known resource type, such as "deploy". It returns false on any failure, and
	// leaves it to the lookup that follows to report the error.
	Serves(ctx context.Context, typed string) bool
	// Names lists the names of the objects of a kind.
	Names(ctx context.Context, kind snapshot.BuiltIn, namespace string) ([]string, error)
	// PodSpecs returns the pods that a query selects, without their usage or any related objects.
	PodSpecs(context.Context, snapshot.Query) (snapshot.Found, error)
}

// Hooks are the callbacks that a source calls while it reads.
type Hooks struct {
	Guide cluster.Guide
	// Preview, unless nil, is called with the facts read so far before each slow step.
	Preview func(*snapshot.Snapshot, snapshot.Found)
}

// WorkloadHistory is the history that was read for one workload.
type WorkloadHistory = prometheus.WorkloadHistory

// NamespaceKind is the kind to pass to Finder.Names to list the namespaces.
var NamespaceKind = snapshot.BuiltIn{Version: "v1", Kind: "Namespace", Plural: "namespaces"}

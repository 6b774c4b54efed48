// Package source is where the facts come from: a cluster with its Prometheus, or files. It and the packages below it
// are all that reads from outside the process.
package source

import (
	"context"
	"iter"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/prometheus"
)

// Source gives the facts for a request. It is either Live or Files.
type Source interface {
	Finder

	// Read returns a snapshot, and the objects in it that the request selects.
	Read(context.Context, request.Request, Hooks) (*snapshot.Snapshot, snapshot.Found, error)
	// Histories follows Read, and yields the history of one workload at a time. It yields nothing where the snapshot
	// has its history already.
	Histories(context.Context, request.Request, *snapshot.Snapshot, []snapshot.Object) iter.Seq[WorkloadHistory]
	// Close frees what Read and Histories have opened. The source can be read again afterwards.
	Close()
	// ReadWith is Read for a feature that has its own way to read a cluster.
	ReadWith(context.Context, func(*cluster.Client) (*snapshot.Snapshot, error)) (*snapshot.Snapshot, error)

	// Connection returns how a suggested command reaches the cluster that the facts are about.
	Connection() request.Connection
	// Notice says that the figures are not live, so that nobody acts on old ones. It is empty if they are.
	Notice(*snapshot.Snapshot) string
	// Save writes the snapshot to a file.
	Save(path string, facts *snapshot.Snapshot) error
}

// Finder resolves names, for the command line and its completion.
type Finder interface {
	// Namespace returns the one to look in without -A. It is empty for all.
	Namespace() (string, error)
	// Lookup returns the objects, of any kind, that a bare name means.
	Lookup(ctx context.Context, namespace, name string) ([]snapshot.Object, error)
	// Serves reports whether a TYPE is known. It is false on any failure, which the lookup that follows reports.
	Serves(ctx context.Context, typed string) bool
	// Names lists the objects of a kind.
	Names(ctx context.Context, kind snapshot.BuiltIn, namespace string) ([]string, error)
	// PodSpecs finds the pods of a query, and reads nothing else about them.
	PodSpecs(context.Context, snapshot.Query) (snapshot.Found, error)
}

// Hooks are the calls that a source makes while it reads.
type Hooks struct {
	Guide cluster.Guide
	// Preview is shown what is known before each part that takes time. It may be nil.
	Preview func(*snapshot.Snapshot, snapshot.Found)
}

// WorkloadHistory is what was read of one workload's past.
type WorkloadHistory = prometheus.WorkloadHistory

// NamespaceKind asks Finder.Names for the namespaces.
var NamespaceKind = snapshot.BuiltIn{Version: "v1", Kind: "Namespace", Plural: "namespaces"}

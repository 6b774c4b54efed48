package files

import (
	"fmt"
	"hash/maphash"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ledger accounts for all that is read: it is used, unrelated, or in a gap.
type ledger struct {
	account snapshot.Input
	gaps    []snapshot.Gap
	// entries are the objects that will be used, in the order of the input.
	entries []*entry
	named   map[slot]*entry
	seed    maphash.Seed
}

// slot holds one object. A manifest and a dump of the same name each have their own.
type slot struct {
	kube.ObjectRef
	origin snapshot.Origin
}

type entry struct {
	slot
	uid     types.UID
	content uint64
	written snapshot.Written
	add     func(*assembly)
}

func newLedger() ledger {
	return ledger{named: map[slot]*entry{}, seed: maphash.MakeSeed()}
}

// use has an object added in the end, unless a later one in its slot takes its place, as it would in a cluster.
// Its containers are below the path.
func (l *ledger) use(o object, meta metav1.Object, origin snapshot.Origin, path []string, add func(*assembly)) {
	key := kube.ObjectRef{Kind: o.Kind, Namespace: meta.GetNamespace(), Name: meta.GetName()}
	next := entry{slot{key, origin}, meta.GetUID(), maphash.Bytes(l.seed, o.data), o.writtenAt(path), add}
	switch earlier := l.named[next.slot]; {
	case earlier == nil:
		l.named[next.slot] = &next
		l.entries = append(l.entries, &next)
		l.account.Used++
	case earlier.content == next.content, earlier.uid != "" && earlier.uid == next.uid:
		*earlier = next
		l.account.Used++
	default:
		l.notChecked(key.Kind+" "+key.Name, earlier.written.Place, "a later object has the same name",
			"Give each environment a run of its own.")
		*earlier = next
	}
	if meta.GetUID() == "" && len(validation.NameIsDNSSubdomain(key.Name, meta.GetGenerateName() != "")) > 0 {
		l.leaveOut(at(fmt.Sprintf("%s %q", key.Kind, key.Name), o.Place),
			"the API server takes no such name, so what refers to it may not have been linked",
			"Correct it, or fill in the placeholder.")
	}
}

// isDumpedToo reports whether the entry is a manifest of an object that the input also has as a cluster has it.
func (l *ledger) isDumpedToo(e *entry) bool {
	return e.origin == snapshot.Manifest && l.named[slot{e.ObjectRef, snapshot.Live}] != nil
}

func (l *ledger) unrelated(kind string) {
	l.account.Unrelated++
	if i, known := slices.BinarySearch(l.account.UnrelatedKinds, kind); !known {
		l.account.UnrelatedKinds = slices.Insert(l.account.UnrelatedKinds, i, kind)
	}
}

// notChecked is for a document that may make pods or HPAs.
func (l *ledger) notChecked(name string, place snapshot.Place, because, next string) {
	l.account.NotChecked++
	l.leaveOut(at(name, place), "not checked, because "+because, next)
}

// leaveOut adds a gap. Those with the same why and next are told as one.
func (l *ledger) leaveOut(what, why, next string) {
	l.gaps = append(l.gaps, snapshot.Gap{Topic: snapshot.TopicInput, What: what, Why: why, Next: next})
}

func at(name string, place snapshot.Place) string {
	if place.File == "" {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, place)
}

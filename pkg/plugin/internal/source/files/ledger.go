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

// ledger keeps track of every document that is read. Each one is used, counted as unrelated, or reported in a gap.
type ledger struct {
	summary snapshot.Input
	gaps    []snapshot.Gap
	// entries are the objects that will be used, in input order.
	entries []*entry
	bySlot  map[slot]*entry
	seed    maphash.Seed
}

// slot identifies an entry. A manifest and a live object with the same name have different slots.
type slot struct {
	kube.ObjectRef
	origin snapshot.Origin
}

// entry is an object that is waiting to be added to an assembly.
type entry struct {
	slot
	uid types.UID
	// contentHash distinguishes an exact duplicate from a different object with the same name.
	contentHash uint64
	written     snapshot.Written
	add         func(*assembly)
}

func newLedger() ledger {
	return ledger{bySlot: map[slot]*entry{}, seed: maphash.MakeSeed()}
}

// register records an object, whose add function is called when a snapshot is assembled. A later object in the same
// slot replaces it, as it would in a cluster. The path is where in the document to look for containers.
func (l *ledger) register(o object, meta metav1.Object, origin snapshot.Origin, path []string, add func(*assembly)) {
	key := kube.ObjectRef{Kind: o.Kind, Namespace: meta.GetNamespace(), Name: meta.GetName()}
	next := entry{slot{key, origin}, meta.GetUID(), maphash.Bytes(l.seed, o.data), o.writtenAt(path), add}
	earlier := l.bySlot[next.slot]
	switch {
	case earlier == nil:
		l.bySlot[next.slot] = &next
		l.entries = append(l.entries, &next)
		l.summary.Used++
	case earlier.contentHash == next.contentHash, earlier.uid != "" && earlier.uid == next.uid:
		*earlier = next
		l.summary.Used++
	default:
		l.addNotChecked(key.Kind+" "+key.Name, earlier.written.Place, "a later object has the same name",
			"Check each environment in a separate run.")
		*earlier = next
	}
	if meta.GetUID() == "" && len(validation.NameIsDNSSubdomain(key.Name, meta.GetGenerateName() != "")) > 0 {
		l.addGap(withPlace(fmt.Sprintf("%s %q", key.Kind, key.Name), o.Place),
			"its name is not valid, so references to it may have been missed",
			"Correct it, or fill in the placeholder.")
	}
}

// hasLiveCounterpart reports whether the entry is a manifest of an object that the input also has as a live object.
func (l *ledger) hasLiveCounterpart(e *entry) bool {
	return e.origin == snapshot.Manifest && l.bySlot[slot{e.ObjectRef, snapshot.Live}] != nil
}

func (l *ledger) countUnrelated(kind string) {
	l.summary.Unrelated++
	if i, known := slices.BinarySearch(l.summary.UnrelatedKinds, kind); !known {
		l.summary.UnrelatedKinds = slices.Insert(l.summary.UnrelatedKinds, i, kind)
	}
}

// addNotChecked counts a document that may create pods or HPAs but could not be checked, and adds a gap for it.
func (l *ledger) addNotChecked(name string, place snapshot.Place, because, next string) {
	l.summary.NotChecked++
	l.addGap(withPlace(name, place), "not checked, because "+because, next)
}

// addGap records a part of the input that was left out. Gaps with the same why and next are reported together.
func (l *ledger) addGap(what, why, next string) {
	l.gaps = append(l.gaps, snapshot.Gap{Topic: snapshot.TopicInput, What: what, Why: why, Next: next})
}

// withPlace appends the file and the line to a name, if they are known.
func withPlace(name string, place snapshot.Place) string {
	if place.File == "" {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, place)
}

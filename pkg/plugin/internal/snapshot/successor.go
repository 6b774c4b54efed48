package snapshot

// Flagger is the Tool of the manager of its primary objects.
const Flagger = "Flagger"

// PrimarySuffix is what Flagger adds to the name of an object that it copies.
const PrimarySuffix = "-primary"

// AtZero reports whether the workload is scaled to 0. It may be nil.
func (w *Workload) AtZero() bool { return w != nil && w.Replicas != nil && *w.Replicas == 0 }

// FlaggerPrimary returns the copy that serves while Flagger keeps the workload at 0, or nil.
func (x *Index) FlaggerPrimary(w *Workload) *Workload {
	if !w.AtZero() {
		return nil
	}
	primary := x.Workload(Ref{Kind: w.Kind, Name: w.Name + PrimarySuffix}.In(w.Namespace))
	if primary == nil || primary.ManagedBy == nil || primary.ManagedBy.Tool != Flagger {
		return nil
	}
	return primary
}

// Successor returns the workload that runs in place of one which is kept at 0 just for its template: Flagger's
// primary, or an Argo Rollout. It is nil if there is none.
func (x *Index) Successor(w *Workload) *Ref {
	if primary := x.FlaggerPrimary(w); primary != nil {
		return &primary.Ref
	}
	if !w.AtZero() || w.Kind != "Deployment" {
		return nil
	}
	for _, pod := range x.Selected(w.Namespace, w.Ref) {
		if owner := pod.Workload(); owner != nil && owner.Kind == "Rollout" {
			return owner
		}
	}
	if namesake := x.Workload(Ref{Kind: "Rollout", Name: w.Name}.In(w.Namespace)); namesake != nil {
		return &namesake.Ref
	}
	return nil
}

package report

// MeanRequests is the CPU that all pods of one or more workloads request together, as a mean over their history.
type MeanRequests struct {
	Today float64 `json:"todayMillicores"`
	// Advised is the same with the first candidate of each workload.
	Advised float64 `json:"advisedMillicores"`
	// ExtraMemory is how much more memory the pods then request, because there are more of them. It is negative if
	// there are fewer.
	ExtraMemory float64 `json:"extraMemoryBytes"`
}

// Saving returns the millicores that the advice saves. It is negative if the advice requests more.
func (m MeanRequests) Saving() float64 { return m.Today - m.Advised }

// Sum adds up the outcome of --tune for some workloads. The requests leave out the workloads that were not judged.
type Sum struct {
	// MeanRequests is absent if no workload was judged.
	*MeanRequests
	Workloads int `json:"workloads"`
	// Short counts the workloads that are short of CPU or of headroom, and Changed those whose verdict is Change.
	Short   int `json:"short"`
	Changed int `json:"changed"`
	// NotJudged counts the workloads whose verdict is neither Change nor Keep.
	NotJudged int `json:"notJudged"`
}

// Totals is the outcome of --tune for all selected workloads.
type Totals struct {
	Sum
	// GroupBy is the label of --group-by. Without it, each group is a namespace.
	GroupBy string `json:"groupBy,omitempty"`
	// Groups are sorted by their saving, the largest first.
	Groups []Group `json:"groups,omitempty"`
	// Nodes is absent if the size of the nodes is unknown.
	Nodes *NodeSaving `json:"nodes,omitempty"`
	// Interrupted is true if the run was ended before it reached all workloads.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Group is the outcome of --tune for the workloads of one namespace, or with one value of a label.
type Group struct {
	// Name is empty for the workloads that lack the label.
	Name string `json:"name"`
	Sum
}

// NodeSaving is the saving of --tune in nodes of the cluster's usual size. A negative figure is a need for more nodes.
type NodeSaving struct {
	// Allocatable and AllocatableMemory are that size.
	Allocatable       int64  `json:"allocatableMillicores"`
	AllocatableMemory *int64 `json:"allocatableMemoryBytes,omitempty"`
	// ByCPU is the saved CPU, in nodes.
	ByCPU float64 `json:"byCPU"`
	// Freed is how many fewer nodes would hold both the CPU requests and the memory requests. KeptByMemory is how many
	// nodes the memory requests fill with the advice. Both are absent if the nodes' memory is unknown.
	Freed        *float64 `json:"freed,omitempty"`
	KeptByMemory *float64 `json:"keptByMemory,omitempty"`
	// Partial is true if those two figures count only some of the cluster's pods, because the others were not read.
	Partial bool `json:"partial,omitempty"`
}

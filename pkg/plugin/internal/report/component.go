package report

// Component is one instance of a control plane component.
type Component struct{}

package report

// Node is one machine's figures.
type Node struct{}

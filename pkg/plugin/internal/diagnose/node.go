package diagnose

// nodeState is what an analysis remembers about nodes.
type nodeState struct{}

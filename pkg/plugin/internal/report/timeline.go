package report

// Timeline is use over time.
type Timeline struct{}

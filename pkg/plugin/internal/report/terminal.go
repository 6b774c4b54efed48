package report

// Terminal is the parts of a report that only pasted terminal output gives.
type Terminal struct{}

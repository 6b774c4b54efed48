package report

// WhatIf is the report as it would be after a change.
type WhatIf struct{}

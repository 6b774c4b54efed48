package snapshot

// Terminal is what only pasted terminal output tells.
type Terminal struct{}

func (*Terminal) validate() error { return nil }

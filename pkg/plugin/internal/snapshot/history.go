package snapshot

// History is what is known of the past.
type History struct{}

func (*History) validate() error { return nil }

package snapshot

// ControlPlane is what the control plane's components say of themselves.
type ControlPlane struct{}

func (*ControlPlane) validate() error { return nil }

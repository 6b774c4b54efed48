package diagnose

func (c *podCase) controlPlanePod() []*finding { return nil }

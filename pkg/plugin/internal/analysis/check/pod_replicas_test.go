package check_test

import "testing"

func TestHotReplica(t *testing.T) {
	const id = "hot-replica"
	runCases(t, podFindings, []findingCase{
		{id, "", "", func(s *scene) { s.Usage(399, 200) }},
		{id, "warning", "one hot pod does not make it scale", func(s *scene) { s.Usage(400, 200) }},
		// It is the only one that gets what it asks for.
		{id, "", "", func(s *scene) { waits(s.Usage(400, 100), 70).Pods[0].Containers[0].Pressure = nil }},
	})
}

func TestSingleCore(t *testing.T) {
	const id = "single-core"
	runCases(t, podFindings, []findingCase{
		{id, "info", "in each of 4 pods", func(s *scene) { s.Limit(4000).Usage(970, 1030) }},
		{id, "", "", func(s *scene) { s.Limit(4000).Usage(969) }},
		{id, "", "", func(s *scene) { s.Limit(4000).Usage(1031) }},
		{id, "", "", func(s *scene) { s.Limit(4000).Usage(1000, 1000, 1000, 600) }},
		{id, "", "", func(s *scene) { s.Usage(1000) }},
		{id, "", "", func(s *scene) { s.Limit(4000).Usage(1000).Throttle(100, 1000) }},
		{id, "", "", func(s *scene) { waits(s.Usage(1000), 50) }},
		{id, "", "", func(s *scene) { s.Unlimited().Usage(1000).Node.Capacity = new(int64(1000)) }},
		{id, "info", "target of 1500m a pod would then never be reached", func(s *scene) {
			s.Unlimited().Request(3000).Usage(1000)
		}},
	})
}

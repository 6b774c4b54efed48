package check_test

import "testing"

func TestHotReplica(t *testing.T) {
	const id = "hot-replica"
	runCases(t, podFindings, []findingCase{
		{id, "", "", func(s *cluster) { s.Usage(399, 200) }},
		{id, "warning", "one hot pod may not make it scale", func(s *cluster) { s.Usage(400, 200) }},

		// The pod uses 50m more than the median.
		{id, "", "", func(s *cluster) { s.Request(50).Usage(89, 40) }},
		{id, "warning", "uses 90m", func(s *cluster) { s.Request(50).Usage(90, 40) }},

		// The pod uses 80% of its request.
		{id, "", "", func(s *cluster) { s.Request(500).Usage(399, 100) }},
		{id, "warning", "uses 400m", func(s *cluster) { s.Request(500).Usage(400, 100) }},

		// Two replicas are enough to compare.
		{id, "", "", func(s *cluster) { s.Pods = s.Usage(400, 100).Pods[:1] }},
		{id, "warning", "typical replica uses 100m", func(s *cluster) { s.Pods = s.Usage(400, 100).Pods[:2] }},

		// The first pod uses more only because the other pods wait for a CPU.
		{id, "", "", func(s *cluster) { podsWait(s.Usage(400, 100), 70).Pods[0].Containers[0].Pressure = nil }},
	})
}

func TestSingleCore(t *testing.T) {
	const id = "single-core"
	runCases(t, podFindings, []findingCase{
		{id, "info", "in each of 4 pods", func(s *cluster) { s.Limit(4000).Usage(970, 1030) }},
		{id, "", "", func(s *cluster) { s.Limit(4000).Usage(969) }},
		{id, "", "", func(s *cluster) { s.Limit(4000).Usage(1031) }},
		{id, "", "", func(s *cluster) { s.Limit(4000).Usage(1000, 1000, 1000, 600) }},

		// Each of the limit, throttling, a wait for a CPU and the node's size can explain the usage.
		{id, "info", "", func(s *cluster) { s.Limit(1251).Usage(1000) }},
		{id, "", "", func(s *cluster) { s.Limit(1250).Usage(1000) }},
		{id, "info", "", func(s *cluster) { s.Limit(4000).Usage(1000).Throttle(49, 1000) }},
		{id, "", "", func(s *cluster) { s.Limit(4000).Usage(1000).Throttle(50, 1000) }},
		{id, "info", "", func(s *cluster) { podsWait(s.Usage(1000), 19.9) }},
		{id, "", "", func(s *cluster) { podsWait(s.Usage(1000), 20) }},
		{id, "info", "", func(s *cluster) { s.Unlimited().Usage(1000).Node.Capacity = new(int64(1251)) }},
		{id, "", "", func(s *cluster) { s.Unlimited().Usage(1000).Node.Capacity = new(int64(1250)) }},

		{id, "info", "target of 1001m per pod would then never be reached", func(s *cluster) {
			s.Unlimited().Request(2002).Usage(1000)
		}},
	})
}

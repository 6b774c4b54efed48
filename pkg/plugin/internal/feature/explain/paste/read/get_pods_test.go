package read_test

import "testing"

func TestGetPods(t *testing.T) {
	run(t,
		is("pending", "web-0 0/1 Pending 0 4m\n", "^Pod web-0 is Pending, which has several causes"),
		is("turned away", "web-0 0/1 OutOfcpu 0 4m\n", "^Pod web-0 was turned away by its node", "[unschedulable]"),
		is("no figures", "web-0 1/1 Running 0 4m\n", "^A CPU percentage depends"),
		is("not Ready", "api Deployment/api cpu: 160%/80% 2 9 3 4d\napi-6d5f7c9b8-x2k4p 0/1 Running 0 20s\n",
			"2 ready pods with equal requests, and 1 not ready"),
	)
}

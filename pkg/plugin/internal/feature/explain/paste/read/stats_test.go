package read_test

import "testing"

func TestContainerStats(t *testing.T) {
	run(t,
		is("docker", sample(t, "docker"), "2514m 251% ? encoder 2m 0.2% ? cache IRIX"),
		is("docker with a format", "NAME CPU %\nweb 130.5%\ndb 2.00%\n", "1305m 130% ? web 20m"),
		is("crictl", sample(t, "crictl"), "124m 12% ? kube-apiserver 21m 2.1% ? etcd"),
	)
}

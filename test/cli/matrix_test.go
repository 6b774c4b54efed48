package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/faults"
)

var stableFigures = regexp.MustCompile(strings.Join([]string{
	`^//(pods|nodes)/.*(usage|[rR]equest|[rR]equested|limit|capacity|free|short)Millicores$`,
	`^//components.*requestMillicores$`,
	`^//hpas.*(/utilization|Replicas)$`,
	`percentOfPeriods$`,
	`peakMillicores$`,
}, "|"))

const idleVPA = `
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: api, namespace: shop}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, updatePolicy: {updateMode: "Off"}}`

const idleScaledObject = `
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: other, namespace: shop}
spec: {scaleTargetRef: {name: other}}`

// newFullShop starts a server that has data behind every endpoint of faultTables.
func newFullShop(t *testing.T, encoding fakeapi.Encoding) *fakeapi.Server {
	more := append(monitoringServices("prometheus"), idleVPA, idleScaledObject)
	more = append(more, readFile(t, unschedulableFile), readFile(t, schedulerFile))
	server, _ := newShopInRollout(t, encoding, more...)
	server.Handle(summaryPath, fakeapi.Body(`{"node": {"nodeName": "worker-1"}}`))
	server.Handle("/proxy/api/v1/query", fakePrometheus)
	server.Handle("/proxy/api/v1/query$", recentlyThrottled("api-7f-b", 40)) // This agrees with the kubelet.
	for _, group := range []string{vpaGroup, kedaGroup} {
		server.Handle(group+"$", fakeapi.Body(`{"kind": "APIResourceList"}`))
	}
	serveBusyAPIServer(server, oneProcess)
	// The client is a system user. For any other user, the finding about a heavy client would depend on how many polls
	// fit in the window.
	server.Handle(serverClients, requestsInFlightOf("system:kube-scheduler"))
	serveScheduler(t, server)
	return server
}

func TestEachFaultAtEachEndpoint(t *testing.T) {
	t.Parallel()
	matrix := faults.Matrix{Plugin: plugin, NewServer: newFullShop, Stable: stableFigures}
	for _, command := range faultTables {
		t.Run(strings.ReplaceAll(command.Args, "/", "."), func(t *testing.T) {
			t.Parallel()
			matrix.Run(t, command)
		})
	}
}

package controlplane

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/controlplane/metrics"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

const (
	// sinceDumpListsExecuting is the first Kubernetes 1.N whose dump has more than the queued requests.
	sinceDumpListsExecuting = 28
	// The dump takes a lock that every request needs, so it gets a small share of the time.
	dumpInterval  = 200 * time.Millisecond
	dumpDutyCycle = 5
	// A load balancer may send a scrape to another API server.
	scrapeAttempts = 3
)

var errOtherProcess = errors.New(
	"the two readings came from different processes: it restarted, or a load balancer chose another")

// sampleProcesses scrapes each component at both ends of the window. The port-forwards open before the API
// server's first scrape and close after its last, so that they do not show among its calls.
func sampleProcesses(ctx context.Context, r *cluster.Reading, pods []componentPod, options Options, serverVersion string,
) (processes []snapshot.Process) {
	var mu sync.Mutex
	var opened, finished sync.WaitGroup
	windowEnded := make(chan struct{})
	samplers := samplers(r, pods, options, serverVersion)
	for _, sample := range samplers {
		opened.Add(1)
		finished.Go(func() {
			begun := sync.OnceFunc(opened.Done)
			defer begun()
			if process := sample(ctx, begun, windowEnded); process != nil {
				mu.Lock()
				defer mu.Unlock()
				processes = append(processes, *process)
			}
		})
	}
	opened.Wait()

	end, stop := r.CountDown(ctx, options.Sample)
	var api *snapshot.Process
	// Without pods, the API server's page is all that there is, and in k3s it has the controllers' metrics too.
	if options.wants(snapshot.APIServer) || len(pods) == 0 {
		minor, known := snapshot.MinorOf(serverVersion)
		api = sampleAPIServer(ctx, r, pods, options.Sample, !known || minor >= sinceDumpListsExecuting)
	}
	if len(samplers) > 0 {
		cluster.Sleep(ctx, time.Until(end))
	}
	stop()
	close(windowEnded)
	finished.Wait()
	if api != nil {
		processes = append(processes, *api)
	}
	slices.SortFunc(processes, func(a, b snapshot.Process) int {
		return cmp.Or(a.Pod.Compare(b.Pod), cmp.Compare(a.Component, b.Component))
	})
	return processes
}

func scrapeWith(ctx context.Context, r *cluster.Reading, timeout time.Duration, open pageOpener) (*metrics.Page, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	at := time.Now()
	body, err := open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return metrics.Parse(body, at)
}

func sampleAPIServer(ctx context.Context, r *cluster.Reading, pods []componentPod, window time.Duration, withClients bool,
) *snapshot.Process {
	scrape := func() (*metrics.Page, error) {
		return scrapeWith(ctx, r, r.RequestTimeout, r.Request("/metrics", nil).SetHeader("Accept", "text/plain").Stream)
	}
	failed := func(err error) *snapshot.Process {
		const what = "what the API server is busy with"
		r.Facts.AddGap(cluster.GapFor(snapshot.TopicControlPlane, what, "get the URL /metrics", err))
		return nil
	}
	rehearsal, err := scrape()
	if err != nil {
		return failed(err)
	}
	first, err := scrape()
	if err != nil {
		return failed(err)
	}
	end := time.Now().Add(window)
	var clients metrics.Clients
	if withClients {
		pollClients(ctx, r, &clients, end)
	} else {
		r.Facts.AddGap(snapshot.Gap{
			Topic: snapshot.TopicControlPlane,
			What:  clientsGap,
			Why:   "before Kubernetes 1.28 it does not list the requests that it is serving",
			Next:  "Its audit log names them.",
		})
	}
	cluster.Sleep(ctx, time.Until(end))
	for range scrapeAttempts {
		last, err := scrape()
		if err != nil {
			return failed(err)
		}
		if last.SameProcess(first) {
			process := last.Since(first, snapshot.APIServer)
			metrics.LessScrape(&process, rehearsal, first)
			clients.AddTo(&process)
			process.Pod = podStartedAt(pods, last.StartedAt())
			return &process
		}
	}
	return failed(errOtherProcess)
}

const clientsGap = "the API server's clients"

func pollClients(ctx context.Context, r *cluster.Reading, clients *metrics.Clients, end time.Time) {
	ctx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	for answered := false; ; answered = true {
		asked := time.Now()
		dump, err := r.Fetch(ctx, metrics.DumpPath, url.Values{"includeRequestDetails": {"1"}}, "text/plain")
		if err == nil {
			err = clients.Add(dump)
		}
		if err != nil {
			if !answered || ctx.Err() == nil {
				r.Facts.AddGap(cluster.GapFor(snapshot.TopicControlPlane, clientsGap, "get the URL "+metrics.DumpPath, err))
			}
			return
		}
		// The jitter keeps a client with a fixed rhythm from always, or never, being caught.
		if !cluster.Sleep(ctx, max(dumpInterval, dumpDutyCycle*time.Since(asked))+rand.N(dumpInterval/10)) {
			return
		}
	}
}

// podStartedAt tells which of several API servers answered. It is zero unless exactly one fits.
func podStartedAt(pods []componentPod, started time.Time) snapshot.Key {
	isOther := func(pod componentPod) bool { return pod.Component() != snapshot.APIServer }
	servers := slices.DeleteFunc(slices.Clone(pods), isOther)
	if len(servers) > 1 {
		servers = slices.DeleteFunc(servers, func(pod componentPod) bool {
			container := pod.Container(string(snapshot.APIServer))
			return container == nil || container.StartedAt.Sub(started).Abs() > 5*time.Second
		})
	}
	if len(servers) != 1 {
		return snapshot.Key{}
	}
	return servers[0].Key
}

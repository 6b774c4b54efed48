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
	// firstMinorWithExecutingDump is the first Kubernetes 1.N whose dump of requests lists the executing requests as
	// well as the queued requests.
	firstMinorWithExecutingDump = 28
	// Each dump takes a lock that every request needs, so the pause between dumps is at least dumpInterval, and at
	// least dumpPauseFactor times as long as the last dump took.
	dumpInterval    = 200 * time.Millisecond
	dumpPauseFactor = 5
	// maxDumpJitter limits the random time that is added to each pause.
	maxDumpJitter = dumpInterval / 10
	// scrapeAttempts is how often the last scrape is tried, because a load balancer may send it to another API server.
	scrapeAttempts = 3
	// startTimeTolerance is how far a process's start time may differ from its container's.
	startTimeTolerance = 5 * time.Second
)

var errOtherProcess = errors.New(
	"the two readings came from different processes: it restarted, or a load balancer chose another")

// sampleProcesses scrapes each component at the start and at the end of the window. The port-forwards are opened before
// the API server's first scrape and closed after its last scrape, so that they do not appear among its calls.
func (r *reader) sampleProcesses(ctx context.Context) (processes []snapshot.Process) {
	var mu sync.Mutex
	var opened, finished sync.WaitGroup
	windowEnded := make(chan struct{})
	samplers := r.samplers()
	for _, sample := range samplers {
		opened.Add(1)
		finished.Go(func() {
			started := sync.OnceFunc(opened.Done)
			defer started()
			if process := sample(ctx, started, windowEnded); process != nil {
				mu.Lock()
				defer mu.Unlock()
				processes = append(processes, *process)
			}
		})
	}
	opened.Wait()

	end, stop := r.ShowCountdown(ctx, r.options.Sample)
	var api *snapshot.Process
	// If there are no pods, the API server's metrics are the only source. In k3s they include the controllers' metrics.
	if r.options.includes(snapshot.APIServer) || len(r.pods) == 0 {
		api = r.sampleAPIServer(ctx)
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

// scrapePage requests and parses one /metrics page.
func scrapePage(ctx context.Context, timeout time.Duration, open pageOpener) (*metrics.Page, error) {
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

// sampleAPIServer scrapes the API server at both ends of the window, and polls its requests in flight in between. If
// a scrape fails, it adds a gap and returns nil.
func (r *reader) sampleAPIServer(ctx context.Context) *snapshot.Process {
	scrape := func() (*metrics.Page, error) {
		request := r.NewRequest("/metrics", nil).SetHeader("Accept", "text/plain")
		return scrapePage(ctx, r.RequestTimeout, request.Stream)
	}
	failed := func(err error) *snapshot.Process {
		const what = "what the API server is busy with"
		r.Facts.AddGap(cluster.GapFor(snapshot.TopicControlPlane, what, "get the URL /metrics", err))
		return nil
	}
	// An extra scrape just before the window shows how much CPU a scrape costs the API server.
	calibration, err := scrape()
	if err != nil {
		return failed(err)
	}
	first, err := scrape()
	if err != nil {
		return failed(err)
	}
	end := time.Now().Add(r.options.Sample)
	var clients metrics.Clients
	if minor, known := snapshot.MinorOf(r.serverVersion); !known || minor >= firstMinorWithExecutingDump {
		r.pollClients(ctx, &clients, end)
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
			metrics.SubtractScrapeCost(&process, calibration, first)
			clients.AddTo(&process)
			process.Pod = podStartedAt(r.pods, last.StartedAt())
			return &process
		}
	}
	return failed(errOtherProcess)
}

// clientsGap names what is unknown if the requests in flight cannot be read.
const clientsGap = "the API server's clients"

// pollClients adds dumps of the API server's requests in flight to clients until end. If a dump fails, it stops and
// adds a gap, unless the end of the window merely cut off a later dump.
func (r *reader) pollClients(ctx context.Context, clients *metrics.Clients, end time.Time) {
	ctx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	for answered := false; ; answered = true {
		sent := time.Now()
		dump, err := r.GetRaw(ctx, metrics.DumpPath, url.Values{"includeRequestDetails": {"1"}}, "text/plain")
		if err == nil {
			err = clients.Add(dump)
		}
		if err != nil {
			if !answered || ctx.Err() == nil {
				const permission = "get the URL " + metrics.DumpPath
				r.Facts.AddGap(cluster.GapFor(snapshot.TopicControlPlane, clientsGap, permission, err))
			}
			return
		}
		// Without jitter, a client that polls at a fixed interval could appear in every dump or in none.
		pause := max(dumpInterval, dumpPauseFactor*time.Since(sent)) + rand.N(maxDumpJitter)
		if !cluster.Sleep(ctx, pause) {
			return
		}
	}
}

// podStartedAt returns the pod of the API server that answered, which it tells from other API servers by the start time
// of the process. It returns the zero Key unless exactly one pod matches.
func podStartedAt(pods []componentPod, started time.Time) snapshot.Key {
	isOther := func(pod componentPod) bool { return pod.Component() != snapshot.APIServer }
	servers := slices.DeleteFunc(slices.Clone(pods), isOther)
	if len(servers) > 1 {
		servers = slices.DeleteFunc(servers, func(pod componentPod) bool {
			container := pod.Container(string(snapshot.APIServer))
			return container == nil || container.StartedAt.Sub(started).Abs() > startTimeTolerance
		})
	}
	if len(servers) != 1 {
		return snapshot.Key{}
	}
	return servers[0].Key
}

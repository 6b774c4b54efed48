package cluster

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/url"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/component"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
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
func (r *reading) sampleProcesses(
	ctx context.Context, pods []componentPod, options ControlPlaneOptions, withClients bool,
) (processes []snapshot.Process) {
	needsForward := func(pod componentPod) bool { return pod.port != "" && options.wants(pod.Component()) }
	var mu sync.Mutex
	var opened, finished sync.WaitGroup
	windowEnded := make(chan struct{})
	for _, pod := range pods {
		if !needsForward(pod) {
			continue
		}
		opened.Add(1)
		finished.Go(func() {
			process := r.sampleForwarded(ctx, pod, options.ForwardToken, sync.OnceFunc(opened.Done), windowEnded)
			if process != nil {
				mu.Lock()
				defer mu.Unlock()
				processes = append(processes, *process)
			}
		})
	}
	opened.Wait()

	end, stop := r.countDown(ctx, options.Sample)
	var api *snapshot.Process
	// Without pods, the API server's page is all that there is, and in k3s it has the controllers' metrics too.
	if options.wants(snapshot.APIServer) || len(pods) == 0 {
		api = r.sampleAPIServer(ctx, pods, options.Sample, withClients)
	}
	if slices.ContainsFunc(pods, needsForward) {
		sleep(ctx, time.Until(end))
	}
	stop()
	close(windowEnded)
	finished.Wait()
	if api != nil {
		processes = append(processes, *api)
	}
	slices.SortFunc(processes, func(a, b snapshot.Process) int { return a.Pod.Compare(b.Pod) })
	return processes
}

// pageOpener asks a component for its /metrics.
type pageOpener func(context.Context) (io.ReadCloser, error)

func (r *reading) scrapeWith(ctx context.Context, timeout time.Duration, open pageOpener) (*component.Page, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	at := time.Now()
	body, err := open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return component.Parse(body, at)
}

func (r *reading) sampleForwarded(
	ctx context.Context, pod componentPod, sendToken bool, begun func(), windowEnded <-chan struct{},
) *snapshot.Process {
	defer begun()
	what := "what " + pod.Name + " is busy with"
	f, err := r.openForward(ctx, pod.Key, pod.port, sendToken)
	if err != nil {
		gap := gapFor(snapshot.TopicControlPlane, what, "create pods/portforward in "+pod.Namespace, err)
		if !apierrors.IsForbidden(err) {
			gap.Why = "the port-forward failed: " + gap.Why
		}
		r.facts.AddGap(gap)
		return nil
	}
	defer f.close()
	first, err := r.scrapeWith(ctx, r.patience, f.metrics)
	begun()
	var last *component.Page
	if err == nil {
		<-windowEnded
		if last, err = r.scrapeWith(ctx, r.patience, f.metrics); err == nil && !last.SameProcess(first) {
			err = errOtherProcess
		}
	}
	if err != nil {
		gap := gapFor(snapshot.TopicControlPlane, what, "get the URL /metrics", err)
		if f.anonymous && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
			gap.Why = "it wants credentials, and your token was not sent, because its certificate cannot be verified"
			gap.Next = "Pass --insecure-forward-token if you trust whatever listens on that node's port " +
				pod.port + "."
		}
		r.facts.AddGap(gap)
		return nil
	}
	process := last.Since(first, pod.Component())
	process.Pod = pod.Key
	return &process
}

func (r *reading) sampleAPIServer(
	ctx context.Context, pods []componentPod, window time.Duration, withClients bool,
) *snapshot.Process {
	scrape := func() (*component.Page, error) {
		return r.scrapeWith(ctx, r.timeout, r.request("/metrics", nil).SetHeader("Accept", "text/plain").Stream)
	}
	failed := func(err error) *snapshot.Process {
		const what = "what the API server is busy with"
		r.facts.AddGap(gapFor(snapshot.TopicControlPlane, what, "get the URL /metrics", err))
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
	var clients component.Clients
	if withClients {
		r.pollClients(ctx, &clients, end)
	} else {
		r.facts.AddGap(snapshot.Gap{
			Topic: snapshot.TopicControlPlane,
			What:  clientsGap,
			Why:   "before Kubernetes 1.28 it does not list the requests that it is serving",
			Next:  "Its audit log names them.",
		})
	}
	sleep(ctx, time.Until(end))
	for range scrapeAttempts {
		last, err := scrape()
		if err != nil {
			return failed(err)
		}
		if last.SameProcess(first) {
			process := last.Since(first, snapshot.APIServer)
			component.LessScrape(&process, rehearsal, first)
			clients.AddTo(&process)
			process.Pod = podStartedAt(pods, last.StartedAt())
			return &process
		}
	}
	return failed(errOtherProcess)
}

const clientsGap = "the API server's clients"

func (r *reading) pollClients(ctx context.Context, clients *component.Clients, end time.Time) {
	ctx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	for answered := false; ; answered = true {
		asked := time.Now()
		dump, err := r.fetch(ctx, component.DumpPath, url.Values{"includeRequestDetails": {"1"}}, "text/plain")
		if err == nil {
			err = clients.Add(dump)
		}
		if err != nil {
			if !answered || ctx.Err() == nil {
				r.facts.AddGap(gapFor(snapshot.TopicControlPlane, clientsGap, "get the URL "+component.DumpPath, err))
			}
			return
		}
		// The jitter keeps a client with a fixed rhythm from always, or never, being caught.
		if !sleep(ctx, max(dumpInterval, dumpDutyCycle*time.Since(asked))+rand.N(dumpInterval/10)) {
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

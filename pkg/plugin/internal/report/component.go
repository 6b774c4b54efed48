package report

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// Component is one instance of a control plane component. Its lists are sorted with the busiest entry first.
type Component struct {
	Name string `json:"name"`
	// Pod and Node are absent if the component does not run as a pod that the cluster shows.
	Pod  *kube.ObjectRef `json:"pod,omitempty"`
	Node string          `json:"node,omitempty"`
	Figures
	// WindowSeconds is the window of the CPU usage, and SampleSeconds is the window of the per-second rates.
	WindowSeconds *float64 `json:"windowSeconds,omitempty"`
	SampleSeconds *float64 `json:"sampleSeconds,omitempty"`
	// ContainerRequest is the main container's request. It is set only if the pod has other containers too.
	ContainerRequest *int64 `json:"containerRequestMillicores,omitempty"`
	// PercentOfUsage and PercentOfRequests are relative to the totals over all instances of all components.
	PercentOfUsage    *float64 `json:"shareOfUse,omitempty"`
	PercentOfRequests *float64 `json:"shareOfRequests,omitempty"`
	// OwnScrape is the CPU that the component spent on serving its metrics to the plugin. Usage excludes it.
	OwnScrape *float64 `json:"ownScrapeMillicores,omitempty"`
	Leader    *bool    `json:"leader,omitempty"`

	APICalls    []APICall    `json:"apiCalls,omitempty"`
	FlowSchemas []FlowSchema `json:"flowSchemas,omitempty"`
	// Dumps is how many times the API server's in-flight requests were listed in order to find Clients.
	Dumps   int      `json:"dumps,omitempty"`
	Clients []Client `json:"clients,omitempty"`
	// UnnamedClients counts the clients that appeared in too few dumps to rule out chance.
	UnnamedClients int     `json:"unnamedClients,omitempty"`
	Queues         []Queue `json:"queues,omitempty"`
	Zones          []Zone  `json:"zones,omitempty"`

	Goroutines *float64 `json:"goroutines,omitempty"`
	Threads    *float64 `json:"threads,omitempty"`
	OpenFiles  *float64 `json:"openFiles,omitempty"`
	MaxFiles   *float64 `json:"maxFiles,omitempty"`
	// RateLimiterUse is node_lifecycle_controller_rate_limiter_use, which exists up to Kubernetes 1.25.
	RateLimiterUse *float64 `json:"rateLimiterUse,omitempty"`
	// RateLimited is the time spent waiting in the API client's rate limiter, in seconds per second.
	RateLimited *float64 `json:"rateLimitedSecondsPerSecond,omitempty"`
	Basis       Basis    `json:"basis,omitempty"`
}

// APICall holds the rates of the API requests with one verb on one resource. SecondsPerSecond is wall-clock time, not
// CPU time.
type APICall struct {
	Verb             string  `json:"verb"`
	Resource         string  `json:"resource"`
	PerSecond        float64 `json:"perSecond"`
	BytesPerSecond   float64 `json:"bytesPerSecond"`
	SecondsPerSecond float64 `json:"secondsPerSecond"`
	ErrorsPerSecond  float64 `json:"errorsPerSecond"`
}

// FlowSchema holds the rates of the API requests that matched one FlowSchema of API Priority and Fairness.
type FlowSchema struct {
	Name              string  `json:"name"`
	PerSecond         float64 `json:"perSecond"`
	SecondsPerSecond  float64 `json:"secondsPerSecond"`
	RejectedPerSecond float64 `json:"rejectedPerSecond"`
}

// Client is a user of the API server. Hits is the number of the component's Dumps in which the user had a request in
// flight, and Call is the user's most frequent request.
type Client struct {
	User string `json:"user"`
	Hits int    `json:"hits"`
	Call string `json:"call,omitempty"`
}

// Queue is one controller's work queue.
type Queue struct {
	Name             string  `json:"name"`
	Depth            float64 `json:"depth"`
	AddsPerSecond    float64 `json:"addsPerSecond"`
	RetriesPerSecond float64 `json:"retriesPerSecond"`
	// BusyWorkers is the mean number of busy workers. A worker that waits for the API server counts as busy.
	BusyWorkers     float64  `json:"busyWorkers"`
	MeanWorkSeconds *float64 `json:"meanWorkSeconds,omitempty"`
	MeanWaitSeconds *float64 `json:"meanWaitSeconds,omitempty"`
	// UnfinishedSeconds is the total age of the work in progress, and LongestSeconds is the age of its oldest item.
	UnfinishedSeconds float64 `json:"unfinishedSeconds"`
	LongestSeconds    float64 `json:"longestSeconds"`
}

// Zone holds the node lifecycle controller's metrics for one zone. Evictions are counted since the controller started.
type Zone struct {
	Name      string   `json:"name"`
	Nodes     float64  `json:"nodes"`
	Unhealthy float64  `json:"unhealthy"`
	Evictions *float64 `json:"evictions,omitempty"`
}

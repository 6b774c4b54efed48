package report

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// Component is one instance of a control plane component. Its lists are busiest first.
type Component struct {
	Name string `json:"name"`
	// Pod and Node are absent where it runs outside the cluster's view.
	Pod  *kube.ObjectRef `json:"pod,omitempty"`
	Node string          `json:"node,omitempty"`
	Figures
	// WindowSeconds is that of the use, and SampleSeconds that of the rates.
	WindowSeconds *float64 `json:"windowSeconds,omitempty"`
	SampleSeconds *float64 `json:"sampleSeconds,omitempty"`
	// ContainerRequest is the main container's, where the pod has others.
	ContainerRequest *int64 `json:"containerRequestMillicores,omitempty"`
	// The shares are percentages of the total over all instances of all components.
	PercentOfUsage    *float64 `json:"shareOfUse,omitempty"`
	PercentOfRequests *float64 `json:"shareOfRequests,omitempty"`
	// OwnScrape is the cost of reading its metrics, which is already left out of the use.
	OwnScrape *float64 `json:"ownScrapeMillicores,omitempty"`
	Leader    *bool    `json:"leader,omitempty"`

	APICalls    []APICall    `json:"apiCalls,omitempty"`
	FlowSchemas []FlowSchema `json:"flowSchemas,omitempty"`
	Dumps       int          `json:"dumps,omitempty"`
	Clients     []Client     `json:"clients,omitempty"`
	// UnnamedClients were seen in too few of the dumps to tell them from chance.
	UnnamedClients int     `json:"unnamedClients,omitempty"`
	Queues         []Queue `json:"queues,omitempty"`
	Zones          []Zone  `json:"zones,omitempty"`

	Goroutines *float64 `json:"goroutines,omitempty"`
	Threads    *float64 `json:"threads,omitempty"`
	OpenFiles  *float64 `json:"openFiles,omitempty"`
	MaxFiles   *float64 `json:"maxFiles,omitempty"`
	// RateLimiterUse exists up to Kubernetes 1.25.
	// RateLimited is the seconds waited for the API client's limiter, per second.
	RateLimiterUse *float64 `json:"rateLimiterUse,omitempty"`
	RateLimited    *float64 `json:"rateLimitedSecondsPerSecond,omitempty"`
	Basis          Basis    `json:"basis,omitempty"`
}

// APICall is one verb on one resource. Its time is wall time, not CPU.
type APICall struct {
	Verb             string  `json:"verb"`
	Resource         string  `json:"resource"`
	PerSecond        float64 `json:"perSecond"`
	BytesPerSecond   float64 `json:"bytesPerSecond"`
	SecondsPerSecond float64 `json:"secondsPerSecond"`
	ErrorsPerSecond  float64 `json:"errorsPerSecond"`
}

// FlowSchema is one class of client.
type FlowSchema struct {
	Name              string  `json:"name"`
	PerSecond         float64 `json:"perSecond"`
	SecondsPerSecond  float64 `json:"secondsPerSecond"`
	RejectedPerSecond float64 `json:"rejectedPerSecond"`
}

// Client is a user that had a request in flight in Hits of the component's Dumps.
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
	// BusyWorkers is the seconds of work per second, waits for the API server included.
	BusyWorkers       float64  `json:"busyWorkers"`
	MeanWorkSeconds   *float64 `json:"meanWorkSeconds,omitempty"`
	MeanWaitSeconds   *float64 `json:"meanWaitSeconds,omitempty"`
	UnfinishedSeconds float64  `json:"unfinishedSeconds"`
	LongestSeconds    float64  `json:"longestSeconds"`
}

// Zone is the node controller's account of one zone. Evictions are since the controller started.
type Zone struct {
	Name      string   `json:"name"`
	Nodes     float64  `json:"nodes"`
	Unhealthy float64  `json:"unhealthy"`
	Evictions *float64 `json:"evictions,omitempty"`
}

// Package cluster reads a live cluster into a snapshot. It changes nothing there: apart from opening a port-forward
// or an exec, it sends only GET requests.
package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/bounded"
)

const (
	// DefaultTimeout is the timeout of each request when --request-timeout is not given.
	DefaultTimeout = 20 * time.Second
	// defaultShortTimeout is the value of Client.ShortTimeout when --request-timeout is not given.
	defaultShortTimeout = 4 * time.Second
	pageSize            = "500"
	maxRetries          = 2
	// usualResponseBytes is the initial size of a response buffer, which is enough for most single objects.
	usualResponseBytes = 16 << 10
	// maxPages stops a list that never ends. This many pages hold several times the pods of the largest cluster.
	maxPages = 2000
	// parallelReads limits the concurrent requests when many objects are read one by one.
	parallelReads = 20
)

// Config says how to reach a cluster.
type Config struct {
	// REST is the client configuration. The caller must have passed it to Guard.
	REST *rest.Config
	// Context is the kubeconfig context's name.
	Context string
	// Mapper returns the REST mapper. It is called only for a kind that is not built in, because discovery is slow.
	Mapper func() (meta.RESTMapper, error)
	// Progress receives a status message during each long read.
	Progress func(string)
}

// Client reads one cluster.
type Client struct {
	// RESTConfig is the configuration that the client was created from. It holds the user's credentials.
	RESTConfig *rest.Config
	// RequestTimeout is the timeout of each request to the API server.
	RequestTimeout time.Duration
	// ShortTimeout is how long an optional read, such as of a kubelet or the metrics API, may delay the answer.
	ShortTimeout time.Duration

	rest      *rest.RESTClient
	progress  func(string)
	responses bounded.Reader
	host      string
	context   string
	mapper    func() (meta.RESTMapper, error)
	clock
}

// New returns a client without contacting the cluster.
func New(config Config) (*Client, error) {
	c := &Client{
		RESTConfig:     config.REST,
		progress:       config.Progress,
		responses:      bounded.NewReader(),
		host:           config.REST.Host,
		context:        config.Context,
		mapper:         sync.OnceValues(config.Mapper),
		RequestTimeout: DefaultTimeout,
		ShortTimeout:   defaultShortTimeout,
	}
	if timeout := config.REST.Timeout; timeout > 0 {
		c.RequestTimeout, c.ShortTimeout = timeout, timeout
	}
	restConfig := rest.CopyConfig(config.REST)
	restConfig.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	restConfig.QPS = -1 // parallelReads limits the load, so client-side rate limiting would only add delay.
	restConfig.Timeout = 0
	restConfig.WarningHandler = rest.NoWarnings{} // Old servers warn that their newest HPA version is deprecated.
	restConfig.Wrap(c.wrapTransport)
	restConfig.Wrap(newConnectOnce)
	restConfig.Wrap(newHeaderRestorer)
	var err error
	c.rest, err = rest.UnversionedRESTClientFor(restConfig)
	return c, err
}

// NewRequest returns a GET request for a path on the API server. It omits query parameters whose value is empty.
func (c *Client) NewRequest(path string, query url.Values) *rest.Request {
	request := c.rest.Get().AbsPath(path).MaxRetries(maxRetries)
	for name, values := range query {
		for _, value := range values {
			if value != "" {
				request.Param(name, value)
			}
		}
	}
	return request
}

// GetRaw returns the response body for a path on the API server. accept is the value of the Accept header.
func (c *Client) GetRaw(ctx context.Context, path string, query url.Values, accept string) ([]byte, error) {
	var body bytes.Buffer
	body.Grow(usualResponseBytes)
	err := c.getRawInto(ctx, &body, path, query, accept)
	return body.Bytes(), err
}

// discover returns a NotFound error if the cluster does not serve the resource's API group and version.
func (c *Client) discover(ctx context.Context, api resource) error {
	_, err := c.GetRaw(ctx, "/apis/"+api.group+"/"+api.version, nil, runtime.ContentTypeJSON)
	return err
}

// getRawInto is like GetRaw, but reads the response into body, which it resets first.
func (c *Client) getRawInto(
	ctx context.Context, body *bytes.Buffer, path string, query url.Values, accept string,
) error {
	ctx, cancel := context.WithTimeout(ctx, c.RequestTimeout)
	defer cancel()
	stream, err := c.NewRequest(path, query).SetHeader("Accept", accept).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	body.Reset()
	return c.responses.ReadInto(ctx, body, stream)
}

const acceptProtobuf = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON

// protobufMessage is an API type that can be decoded from protobuf, which is far cheaper than JSON for both the server
// and the client.
type protobufMessage interface{ Unmarshal([]byte) error }

// protobufPrefix is the magic number that starts each protobuf response of the API server.
var protobufPrefix = []byte("k8s\x00")

// ErrUnexpectedResponse is returned if a response cannot be decoded, or holds a different kind than was requested.
var ErrUnexpectedResponse = errors.New("the server's response is not what was asked for")

// ServerVersion returns the version of the API server.
func (c *Client) ServerVersion(ctx context.Context) (*version.Info, error) {
	return getObject[version.Info](ctx, c, "/version", nil, "")
}

// getObject reads one object of the given kind. If kind is empty, it accepts any JSON object.
func getObject[T any](ctx context.Context, c *Client, path string, query url.Values, kind string) (*T, error) {
	object := new(T)
	message, hasProtobuf := any(object).(protobufMessage)
	// A type that embeds ObjectMeta inherits its Unmarshal method, which cannot decode the whole object.
	if _, isAPIType := any(object).(runtime.Object); !isAPIType {
		hasProtobuf = false
	}
	accept := runtime.ContentTypeJSON
	if hasProtobuf {
		accept = acceptProtobuf
	}
	body, err := c.GetRaw(ctx, path, query, accept)
	if err != nil {
		return nil, err
	}
	if payload, isProtobuf := bytes.CutPrefix(body, protobufPrefix); isProtobuf && hasProtobuf {
		var envelope runtime.Unknown
		if envelope.Unmarshal(payload) != nil || envelope.Kind != kind || message.Unmarshal(envelope.Raw) != nil {
			return nil, ErrUnexpectedResponse
		}
		return object, nil
	}
	var header metav1.TypeMeta
	if json.Unmarshal(body, &header) != nil {
		return nil, ErrUnexpectedResponse
	}
	otherKind := kind != "" && header.Kind != kind
	if otherKind || quantity.Decode(body, object, json.Unmarshal) != nil {
		return nil, ErrUnexpectedResponse
	}
	return object, nil
}

// Scope restricts a list request to a namespace and to selectors. An empty field does not restrict the list.
type Scope struct {
	Namespace, LabelSelector, FieldSelector string
	// cached is true if the list may come from the API server's watch cache. The cache can be slightly stale, but it
	// spares etcd a scan of all objects of the kind.
	cached bool
}

// listPages lists a resource and calls visit with one page at a time, so that only the facts that the caller takes from
// a page stay in memory.
func listPages[T any, Page interface {
	*T
	GetContinue() string
}](ctx context.Context, c *Client, r resource, scope Scope, visit func(Page) error) error {
	return eachPage(scope, func(query url.Values) (string, error) {
		page, err := getObject[T](ctx, c, r.path(scope.Namespace), query, r.kind+"List")
		if err != nil {
			return "", err
		}
		return Page(page).GetContinue(), visit(page)
	})
}

// eachPage calls read with the query for each page of a list, until read returns no continue token. It returns an error
// if the server repeats a token or sends more than maxPages pages.
func eachPage(scope Scope, read func(url.Values) (next string, err error)) error {
	query := url.Values{
		"labelSelector": {scope.LabelSelector},
		"fieldSelector": {scope.FieldSelector},
		"limit":         {pageSize},
	}
	if scope.cached {
		query.Set("resourceVersion", "0")
		query.Del("limit")
	}
	for seen := sets.New[string](); len(seen) < maxPages; {
		next, err := read(query)
		if err != nil || next == "" {
			return err
		}
		if seen.Has(next) {
			return fmt.Errorf("%w: the list repeats a page", ErrUnexpectedResponse)
		}
		seen.Insert(next)
		query.Set("continue", next)
	}
	return fmt.Errorf("the list is longer than the limit of %d pages", maxPages)
}

// jsonList is a page of a list that is decoded from JSON, for items that have no generated list type here.
type jsonList[T any] struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []T             `json:"items"`
}

func (l *jsonList[T]) GetContinue() string { return l.Metadata.Continue }

// Package cluster reads a live cluster into a snapshot. It sends only GET requests.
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
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/bounded"
)

const (
	// DefaultTimeout bounds each request when --request-timeout is not given.
	DefaultTimeout = 20 * time.Second
	// patience is how long a kubelet or the metrics API may hold up the answer.
	patience = 4 * time.Second
	pageSize = "500"
	// usualAnswerBytes holds most single objects.
	usualAnswerBytes = 16 << 10
	// maxPages ends a list that never does. They hold several times the pods of the largest cluster.
	maxPages = 2000
	// parallelReads bounds the requests in flight for a list of objects.
	parallelReads = 20
)

// Config says how to reach a cluster.
type Config struct {
	// REST has been through Guard.
	REST *rest.Config
	// Context is the kubeconfig context's name.
	Context string
	// Mapper is called only for a kind that is not built in, because discovery is slow.
	Mapper func() (meta.RESTMapper, error)
	// Progress is told what a long read is doing.
	Progress func(string)
}

// Client reads one cluster.
type Client struct {
	rest           *rest.RESTClient
	REST           *rest.Config
	progress       func(string)
	answers        bounded.Reader
	host           string
	context        string
	mapper         func() (meta.RESTMapper, error)
	RequestTimeout time.Duration
	ShortTimeout   time.Duration
	clock
}

// New makes a client without contacting the cluster.
func New(config Config) (*Client, error) {
	c := &Client{
		REST:           config.REST,
		progress:       config.Progress,
		answers:        bounded.NewReader(),
		host:           config.REST.Host,
		context:        config.Context,
		mapper:         sync.OnceValues(config.Mapper),
		RequestTimeout: DefaultTimeout,
		ShortTimeout:   patience,
	}
	if timeout := config.REST.Timeout; timeout > 0 {
		c.RequestTimeout, c.ShortTimeout = timeout, timeout
	}
	restConfig := rest.CopyConfig(config.REST)
	restConfig.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	restConfig.QPS = -1 // parallelReads is the bound; the default of 5 a second would only add waiting
	restConfig.Timeout = 0
	restConfig.WarningHandler = rest.NoWarnings{} // old servers warn about the only HPA version that they have
	restConfig.Wrap(c.setBy)
	restConfig.Wrap(newConnectOnce)
	var err error
	c.rest, err = rest.UnversionedRESTClientFor(restConfig)
	return c, err
}

func (c *Client) Request(path string, query url.Values) *rest.Request {
	request := c.rest.Get().AbsPath(path).MaxRetries(2)
	for name, values := range query {
		for _, value := range values {
			if value != "" {
				request.Param(name, value)
			}
		}
	}
	return request
}

func (c *Client) Fetch(ctx context.Context, path string, query url.Values, accept string) ([]byte, error) {
	var body bytes.Buffer
	body.Grow(usualAnswerBytes)
	err := c.fetchInto(ctx, &body, path, query, accept)
	return body.Bytes(), err
}

// discover fails with "not found" if the cluster does not serve the resource's group.
func (c *Client) discover(ctx context.Context, api resource) error {
	_, err := c.Fetch(ctx, "/apis/"+api.group+"/"+api.version, nil, runtime.ContentTypeJSON)
	return err
}

func (c *Client) fetchInto(
	ctx context.Context, body *bytes.Buffer, path string, query url.Values, accept string,
) error {
	ctx, cancel := context.WithTimeout(ctx, c.RequestTimeout)
	defer cancel()
	stream, err := c.Request(path, query).SetHeader("Accept", accept).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	body.Reset()
	return c.answers.ReadInto(ctx, body, stream)
}

const acceptProtobuf = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON

// protobufMessage is an API type with a protobuf form, which is far cheaper for both sides than JSON.
type protobufMessage interface{ Unmarshal([]byte) error }

var (
	protobufPrefix      = []byte("k8s\x00")
	ErrUnexpectedAnswer = errors.New("the server's answer is not what was asked for")
)

// Get reads one object of the given kind. An empty kind accepts any JSON object.
func Get[T any](ctx context.Context, c *Client, path string, query url.Values, kind string) (*T, error) {
	object := new(T)
	message, hasProtobuf := any(object).(protobufMessage)
	// A type that embeds ObjectMeta inherits an Unmarshal that is not its own.
	if _, isAPIType := any(object).(runtime.Object); !isAPIType {
		hasProtobuf = false
	}
	accept := runtime.ContentTypeJSON
	if hasProtobuf {
		accept = acceptProtobuf
	}
	body, err := c.Fetch(ctx, path, query, accept)
	if err != nil {
		return nil, err
	}
	if payload, isProtobuf := bytes.CutPrefix(body, protobufPrefix); isProtobuf && hasProtobuf {
		var envelope runtime.Unknown
		if envelope.Unmarshal(payload) != nil || envelope.Kind != kind || message.Unmarshal(envelope.Raw) != nil {
			return nil, ErrUnexpectedAnswer
		}
		return object, nil
	}
	var header metav1.TypeMeta
	if json.Unmarshal(body, &header) != nil {
		return nil, ErrUnexpectedAnswer
	}
	otherKind := kind != "" && header.Kind != kind
	if otherKind || quantity.Decode(body, object, json.Unmarshal) != nil {
		return nil, ErrUnexpectedAnswer
	}
	return object, nil
}

// Scope narrows a list.
type Scope struct {
	Namespace, LabelSelector, FieldSelector string
	// cached takes the API server's own copy, which may be moments old, and spares etcd a pass over all of the kind.
	cached bool
}

// List hands over one page at a time, so that only the facts taken from it stay in memory.
func List[T any, Page interface {
	*T
	GetContinue() string
}](ctx context.Context, c *Client, r resource, in Scope, each func(Page) error) error {
	return eachPage(in, func(query url.Values) (string, error) {
		page, err := Get[T](ctx, c, r.path(in.Namespace), query, r.kind+"List")
		if err != nil {
			return "", err
		}
		return Page(page).GetContinue(), each(page)
	})
}

func eachPage(in Scope, read func(url.Values) (next string, err error)) error {
	query := url.Values{"labelSelector": {in.LabelSelector}, "fieldSelector": {in.FieldSelector}, "limit": {pageSize}}
	if in.cached {
		query.Set("resourceVersion", "0")
		query.Del("limit")
	}
	for seen := sets.New[string](); len(seen) < maxPages; {
		next, err := read(query)
		if err != nil || next == "" {
			return err
		}
		if seen.Has(next) {
			return fmt.Errorf("%w: the list repeats a page", ErrUnexpectedAnswer)
		}
		seen.Insert(next)
		query.Set("continue", next)
	}
	return fmt.Errorf("the list goes on beyond the limit of %d pages", maxPages)
}

// jsonList is a page of a kind that has no Go type here.
type jsonList[T any] struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []T             `json:"items"`
}

func (l *jsonList[T]) GetContinue() string { return l.Metadata.Continue }

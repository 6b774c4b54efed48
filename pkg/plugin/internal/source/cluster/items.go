package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// These are protobuf field numbers from the generated.proto files of k8s.io/api and k8s.io/apimachinery. Each name is
// the message followed by the field. The envelope is runtime.Unknown, which wraps every protobuf response.
const (
	envelopeTypeMeta = 1
	envelopeRaw      = 2

	listMetadata = 1

	objectMetaManagedFields = 17

	podMetadata = 1
	podSpec     = 2
	podStatus   = 3

	podSpecVolumes        = 1
	podSpecContainers     = 2
	podSpecInitContainers = 20

	podStatusContainerStatuses     = 8
	podStatusInitContainerStatuses = 10

	containerImage                  = 2
	containerCommand                = 3
	containerArgs                   = 4
	containerPorts                  = 6
	containerEnv                    = 7
	containerVolumeMounts           = 9
	containerLivenessProbe          = 10
	containerReadinessProbe         = 11
	containerLifecycle              = 12
	containerTerminationMessagePath = 13
	containerSecurityContext        = 15
	containerEnvFrom                = 19
	containerStartupProbe           = 22

	containerStatusImage        = 6
	containerStatusImageID      = 7
	containerStatusVolumeMounts = 12
	containerStatusUser         = 13
)

// skippedFields lists, by number, the fields of a protobuf message that are dropped before decoding because the plugin
// does not use them. A nil entry drops the whole field, unless isNeeded returns true for it. Any other entry lists the
// fields to drop inside that field.
type skippedFields map[protowire.Number]skippedFields

var (
	// skippedPodFields make up most of a pod's bytes.
	skippedPodFields = skippedFields{
		podMetadata: {objectMetaManagedFields: nil},
		podSpec: {
			podSpecVolumes:        nil,
			podSpecContainers:     skippedContainerFields,
			podSpecInitContainers: skippedContainerFields,
		},
		podStatus: {
			podStatusContainerStatuses:     skippedContainerStatusFields,
			podStatusInitContainerStatuses: skippedContainerStatusFields,
		},
	}
	skippedContainerFields = skippedFields{
		containerImage:                  nil,
		containerCommand:                nil,
		containerArgs:                   nil,
		containerPorts:                  nil,
		containerEnv:                    nil,
		containerVolumeMounts:           nil,
		containerLivenessProbe:          nil,
		containerReadinessProbe:         nil,
		containerLifecycle:              nil,
		containerTerminationMessagePath: nil,
		containerSecurityContext:        nil,
		containerEnvFrom:                nil,
		containerStartupProbe:           nil,
	}
	skippedContainerStatusFields = skippedFields{
		containerStatusImage:        nil,
		containerStatusImageID:      nil,
		containerStatusVolumeMounts: nil,
		containerStatusUser:         nil,
	}
)

// eachField calls visit for each field of a protobuf message. field is the whole encoded field, including its tag.
// content is the payload if the field is a message or a string, and nil otherwise.
func eachField(message []byte, visit func(number protowire.Number, field, content []byte) error) error {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return ErrUnexpectedResponse
		}
		var content []byte
		if kind == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(message[protowire.SizeTag(number):])
		}
		if err := visit(number, message[:length], content); err != nil {
			return err
		}
		message = message[length:]
	}
	return nil
}

// isNeeded reports whether a field that is usually skipped must be kept, because it records an in-place resize or
// mentions a language runtime's CPU setting, such as GOMAXPROCS.
func isNeeded(number protowire.Number, content []byte) bool {
	if number == objectMetaManagedFields {
		return bytes.HasSuffix(content, []byte("resize")) // The subresource is the last field of an entry.
	}
	// A runtime's setting can only be in a container's command, args or env, so later fields are not searched.
	if number > containerEnv {
		return false
	}
	return bytes.Contains(content, []byte(snapshot.GoMaxProcs)) ||
		bytes.Contains(content, []byte(snapshot.ProcessorCount))
}

// appendWithout appends a protobuf message to a buffer without the fields in skip, which saves decoding them.
func appendWithout(to, message []byte, skip skippedFields) ([]byte, error) {
	err := eachField(message, func(number protowire.Number, field, content []byte) (err error) {
		inner, listed := skip[number]
		switch {
		case !listed, inner == nil && isNeeded(number, content):
			to = append(to, field...)
		case inner != nil:
			to = protowire.AppendTag(to, number, protowire.BytesType)
			start := len(to)
			to, err = appendWithout(to, content, inner)
			var size [binary.MaxVarintLen64]byte
			to = slices.Insert(to, start, protowire.AppendVarint(size[:0], uint64(len(to)-start))...)
		}
		return err
	})
	return to, err
}

// page is one page of a list, whose items are not decoded yet.
type page struct {
	// next is the continue token. It is empty on the last page.
	next       string
	items      [][]byte
	isProtobuf bool
	// body is the buffer that holds the response. It must not be reused until the items are decoded.
	body *bytes.Buffer
}

// splitPage splits a list response in protobuf or JSON into its encoded items. It returns an error if the list is not
// of the given kind.
func splitPage(body *bytes.Buffer, kind string) (page, error) {
	p := page{body: body}
	var header runtime.TypeMeta
	var meta metav1.ListMeta
	var err error
	if envelope, isProtobuf := bytes.CutPrefix(body.Bytes(), protobufPrefix); isProtobuf {
		p.isProtobuf = true
		visitListField := func(number protowire.Number, _, content []byte) error {
			if number == listMetadata {
				return meta.Unmarshal(content)
			}
			p.items = append(p.items, content) // Every other field of a list is an item.
			return nil
		}
		err = eachField(envelope, func(number protowire.Number, _, content []byte) error {
			switch number {
			case envelopeTypeMeta:
				return header.Unmarshal(content)
			case envelopeRaw:
				return eachField(content, visitListField)
			}
			return nil
		})
	} else {
		var list struct {
			Kind string
			jsonList[json.RawMessage]
		}
		err = json.Unmarshal(body.Bytes(), &list)
		header.Kind, meta = list.Kind, list.Metadata
		for _, item := range list.Items {
			p.items = append(p.items, item)
		}
	}
	p.next = meta.Continue
	if err != nil || header.Kind != kind {
		return p, ErrUnexpectedResponse
	}
	return p, nil
}

// reset clears an item, so that the next item can be decoded into it. A pod keeps the capacity of its largest slices to
// save allocations, which is safe because the snapshot holds no reference into them.
func reset[T any](item *T) {
	pod, isPod := any(item).(*corev1.Pod)
	if !isPod {
		*item = *new(T)
		return
	}
	spec, status := pod.Spec, pod.Status
	*pod = corev1.Pod{}
	pod.Spec.Containers, pod.Spec.Tolerations = emptied(spec.Containers), emptied(spec.Tolerations)
	pod.Status.Conditions, pod.Status.ContainerStatuses = emptied(status.Conditions), emptied(status.ContainerStatuses)
}

// emptied returns the slice with a length of zero. It also zeroes the elements, because the JSON decoder merges into
// existing values.
func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// listItems is like listPages, for kinds that can have thousands of objects. It decodes one item at a time into the
// same value, so visit must not keep the item. It fetches the next page while it decodes the current page.
func listItems[T any, Item interface {
	*T
	protobufMessage
}](ctx context.Context, c *Client, r resource, scope Scope, skip skippedFields, visit func(Item)) error {
	group, ctx := errgroup.WithContext(ctx)
	pages := make(chan page)
	// Two buffers take turns: one is filled while the other is decoded.
	spare := make(chan *bytes.Buffer, 2)
	spare <- &bytes.Buffer{}
	spare <- &bytes.Buffer{}
	group.Go(func() error {
		defer close(pages)
		return eachPage(scope, func(query url.Values) (string, error) {
			body := <-spare
			if err := c.getRawInto(ctx, body, r.path(scope.Namespace), query, acceptProtobuf); err != nil {
				return "", err
			}
			p, err := splitPage(body, r.kind+"List")
			if err != nil {
				return "", err
			}
			select {
			case pages <- p:
				return p.next, nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		})
	})
	group.Go(func() error {
		var pruned []byte
		item := Item(new(T))
		decode := func(encoded []byte, isProtobuf bool) (err error) {
			reset[T](item)
			if !isProtobuf {
				return quantity.Decode(encoded, item, json.Unmarshal)
			}
			pruned, err = appendWithout(pruned[:0], encoded, skip)
			if err != nil {
				return err
			}
			return item.Unmarshal(pruned)
		}
		for p := range pages {
			for _, encoded := range p.items {
				if decode(encoded, p.isProtobuf) != nil {
					spare <- p.body
					return ErrUnexpectedResponse
				}
				visit(item)
			}
			spare <- p.body
		}
		return nil
	})
	return group.Wait()
}

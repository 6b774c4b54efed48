package cluster

import (
	"context"
	"encoding/json"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const acceptMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

// ListNames lists the names of a kind's objects. Someone is waiting at a prompt,
// so it asks for metadata alone, in one request, from the API server's cache.
func (c *Client) ListNames(ctx context.Context, kind snapshot.BuiltIn, namespace string) ([]string, error) {
	var names []string
	if kind == snapshot.HPAKind { // its version depends on the server's
		hpas, err := c.listHPAs(ctx, Scope{Namespace: namespace})
		for _, hpa := range hpas {
			names = append(names, hpa.Name)
		}
		return names, err
	}
	body, err := c.Fetch(ctx, builtIn(kind).path(namespace), url.Values{"resourceVersion": {"0"}}, acceptMetadata)
	if err != nil {
		return nil, err
	}
	var objects metav1.PartialObjectMetadataList
	if json.Unmarshal(body, &objects) != nil {
		return nil, ErrUnexpectedAnswer
	}
	for i := range objects.Items {
		names = append(names, objects.Items[i].Name)
	}
	return names, nil
}

// FindPodSpecs reads the pods that the query asks for, without their usage or surroundings.
func (c *Client) FindPodSpecs(ctx context.Context, q snapshot.Query) (snapshot.Found, error) {
	q, err := c.locate(ctx, q)
	if err != nil {
		return snapshot.Found{}, err
	}
	ctx, r := c.Begin(ctx)
	defer r.Cancel()
	r.giveUpMetrics()
	return r.findPods(ctx, q)
}

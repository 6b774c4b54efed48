package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Lookup returns the objects that a NAME without a TYPE refers to. It first asks each built-in kind for that name. If
// that finds nothing, or only the HPA of a custom workload, it also lists the pods, whose owner references reveal
// workloads of a custom kind. An empty namespace means all namespaces.
func (c *Client) Lookup(
	ctx context.Context, namespace, name string, among snapshot.LookupScope,
) ([]snapshot.Object, error) {
	facts := snapshot.NewBuilder(snapshot.ClusterSource)
	l := &lookup{Client: c, facts: facts, Key: snapshot.Key{Namespace: namespace, Name: name}}
	l.readEachKind(ctx, among)
	l.readReplacements(ctx)
	found, err := snapshot.NewIndex(l.facts.Snapshot()).Lookup(namespace, name, among)
	notFound := errors.Is(err, snapshot.ErrNotFound)
	// A Service or an HPA often has the same name as a workload. If a read failed, the user may mean that workload.
	mayMeanWorkload := len(found) > 0 && (found[0].IsService() || found[0].Kind == snapshot.HPAKind.Kind)
	if failure := l.failure(); failure != nil && (notFound || mayMeanWorkload) {
		return nil, c.FatalError(fmt.Sprintf("%q", name), failure)
	}
	if !notFound && !l.mayBeCustom(found) {
		return found, err
	}
	pods, listErr := c.listPodsOnly(ctx, Scope{Namespace: namespace})
	l.recordFailure(podsAPI, listErr)
	for _, pod := range pods {
		l.facts.AddPod(pod)
	}
	found, err = snapshot.NewIndex(l.facts.Snapshot()).Lookup(namespace, name, among)
	failed := l.failedResources()
	if errors.Is(err, snapshot.ErrNotFound) && len(failed) > 0 {
		return nil, fmt.Errorf("%w (could not search %s)", err, words.List(failed))
	}
	return found, err
}

// lookup collects the objects of any kind that have one name.
type lookup struct {
	*Client
	snapshot.Key
	facts *snapshot.Builder

	mu sync.Mutex
	// failures holds the error for each resource that could not be read, by its plural name.
	failures map[string]error
}

// readEachKind looks for the name in all built-in kinds at once.
func (l *lookup) readEachKind(ctx context.Context, among snapshot.LookupScope) {
	var reads sync.WaitGroup
	defer reads.Wait()
	for _, kind := range snapshot.WorkloadKinds {
		reads.Go(func() {
			readKind(ctx, l, builtIn(kind), func(o *convert.WorkloadObject) {
				o.TypeMeta = builtIn(kind).typeMeta()
				if w, err := convert.Workload(o); err == nil {
					l.facts.AddWorkload(w)
				}
			})
		})
	}
	reads.Go(func() { readKind(ctx, l, podsAPI, func(p *corev1.Pod) { l.facts.AddPod(convert.Pod(p)) }) })
	reads.Go(func() {
		readKind(ctx, l, servicesAPI, func(s *corev1.Service) { l.facts.AddService(convert.Service(s)) })
	})
	if among == snapshot.PodOwners {
		return
	}
	reads.Go(func() { readKind(ctx, l, nodesAPI, func(n *corev1.Node) { l.facts.AddNode(convert.Node(n)) }) })
	reads.Go(func() {
		hpas, err := l.listHPAs(ctx, Scope{Namespace: l.Namespace, FieldSelector: nameIs(l.Name)})
		l.recordFailure(builtIn(snapshot.HPAKind), err)
		for _, hpa := range hpas {
			l.facts.AddHPA(hpa)
		}
	})
}

// readReplacements reads what may run instead of a Deployment that is scaled to 0: Flagger's primary copy, or the pods
// that match the Deployment's selector but have another owner.
func (l *lookup) readReplacements(ctx context.Context) {
	for _, w := range l.facts.WithoutPods().Workloads {
		if !w.AtZero() || w.Kind != "Deployment" || w.Selector == "" {
			continue
		}
		l.addFlaggerPrimary(ctx, l.facts, w)
		pods, err := l.listPodsOnly(ctx, Scope{Namespace: w.Namespace, LabelSelector: w.Selector})
		l.recordFailure(podsAPI, err)
		for _, pod := range pods {
			l.facts.AddPod(pod)
		}
	}
}

// mayBeCustom reports whether the lookup found only an HPA, and that HPA scales a custom workload of the same name.
func (l *lookup) mayBeCustom(found []snapshot.Object) bool {
	return len(found) > 0 && found[0].Kind == snapshot.HPAKind.Kind &&
		slices.ContainsFunc(l.facts.WithoutPods().HPAs, func(hpa *snapshot.HPA) bool {
			return hpa.Target.Name == l.Name && !snapshot.IsBuiltIn(hpa.Target)
		})
}

// readKind looks for the name in one kind, and records any failure.
func readKind[T any](ctx context.Context, l *lookup, api resource, visit func(*T)) {
	l.recordFailure(api, readByName(ctx, l.Client, api, l.Key, visit))
}

// nameIs returns the field selector for an object's name.
func nameIs(name string) string { return "metadata.name=" + fields.EscapeValue(name) }

// readByName calls visit with the object that has the key's name. If the key has no namespace, it does so for the
// objects of that name in all namespaces.
func readByName[T any](ctx context.Context, c *Client, api resource, key snapshot.Key, visit func(*T)) error {
	if api == nodesAPI {
		key.Namespace = ""
	} else if key.Namespace == "" {
		return listPages(ctx, c, api, Scope{FieldSelector: nameIs(key.Name)}, func(page *jsonList[T]) error {
			for i := range page.Items {
				visit(&page.Items[i])
			}
			return nil
		})
	}
	object, err := getObject[T](ctx, c, api.path(key.Namespace, key.Name), nil, api.kind)
	if err == nil {
		visit(object)
	}
	return err
}

// recordFailure records that a resource could not be read. A NotFound error is not a failure.
func (l *lookup) recordFailure(api resource, err error) {
	if err == nil || apierrors.IsNotFound(err) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failures == nil {
		l.failures = map[string]error{}
	}
	l.failures[api.plural] = err
}

// failedResources returns the sorted names of the resources that could not be read.
func (l *lookup) failedResources() []string { return slices.Sorted(maps.Keys(l.failures)) }

// failure returns the first recorded error that is not just a missing permission, or nil.
func (l *lookup) failure() error {
	for _, kind := range l.failedResources() {
		if err := l.failures[kind]; !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

// resolveNamespaces gives each target of the query a namespace. In a query for all namespaces, it repeats a target for
// each namespace in which the target exists.
func (c *Client) resolveNamespaces(ctx context.Context, q snapshot.Query) (snapshot.Query, error) {
	var targets []snapshot.Target
	for _, target := range q.Targets {
		located, err := c.resolveNamespace(ctx, q.InNamespaceOf(target).Namespace, target)
		if err != nil {
			return q, err
		}
		targets = append(targets, located...)
	}
	return q.WithTargets(targets), nil
}

// resolveNamespace returns the target in the given namespace or, if namespace is empty, in each namespace where it
// exists.
func (c *Client) resolveNamespace(
	ctx context.Context, namespace string, target snapshot.Target,
) (located []snapshot.Target, err error) {
	if namespace != "" {
		target.Namespace = namespace
		return []snapshot.Target{target}, nil
	}
	api := podsAPI
	if target.Type != "" {
		if api, err = c.resourceNamed(target.Type); err != nil {
			return nil, err
		}
	}
	err = readByName(ctx, c, api, snapshot.Key{Name: target.Name}, func(o *metav1.PartialObjectMetadata) {
		located = append(located, snapshot.Target{Namespace: o.Namespace, Type: target.Type, Name: o.Name})
	})
	switch {
	case err != nil:
		return nil, c.FatalError(api.plural+" in all namespaces", err)
	case len(located) > 0:
		return located, nil
	case target.Type != "":
		return nil, snapshot.NotFound(target.Type, snapshot.Key{Name: target.Name}, nil)
	}
	objects, err := c.Lookup(ctx, "", target.Name, snapshot.PodOwners)
	return snapshot.Targets(objects), err
}

// Serves reports whether typed names a resource type that the cluster serves, such as "deploy".
func (c *Client) Serves(typed string) bool {
	_, err := c.resourceNamed(typed)
	return err == nil
}

const acceptMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

// ListNames lists the names of a kind's objects. The user is waiting at a prompt, so it asks only for metadata, in one
// request, from the API server's cache.
func (c *Client) ListNames(ctx context.Context, kind snapshot.BuiltIn, namespace string) ([]string, error) {
	var names []string
	if kind == snapshot.HPAKind { // The API version of HPAs depends on the server's version.
		hpas, err := c.listHPAs(ctx, Scope{Namespace: namespace})
		for _, hpa := range hpas {
			names = append(names, hpa.Name)
		}
		return names, err
	}
	body, err := c.GetRaw(ctx, builtIn(kind).path(namespace), url.Values{"resourceVersion": {"0"}}, acceptMetadata)
	if err != nil {
		return nil, err
	}
	var objects metav1.PartialObjectMetadataList
	if json.Unmarshal(body, &objects) != nil {
		return nil, ErrUnexpectedResponse
	}
	for i := range objects.Items {
		names = append(names, objects.Items[i].Name)
	}
	return names, nil
}

// FindPodSpecs reads the pods that the query selects, without their usage or their namespace's policy.
func (c *Client) FindPodSpecs(ctx context.Context, q snapshot.Query) (snapshot.Found, error) {
	q, err := c.resolveNamespaces(ctx, q)
	if err != nil {
		return snapshot.Found{}, err
	}
	ctx, r := c.StartReading(ctx)
	defer r.Cancel()
	r.cancelMetrics()
	return r.findPods(ctx, q)
}

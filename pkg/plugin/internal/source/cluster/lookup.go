package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

// Lookup returns what a bare name means. It asks each kind for that name, and only if none has it lists the pods,
// whose owners are the way to a custom kind. An empty namespace is all of them.
func (c *Client) Lookup(ctx context.Context, namespace, name string, among snapshot.Among) ([]snapshot.Object, error) {
	facts := snapshot.NewBuilder(snapshot.ClusterSource)
	l := &lookup{Client: c, facts: facts, Key: snapshot.Key{Namespace: namespace, Name: name}}
	l.askEachKind(ctx, among)
	l.askForSuccessors(ctx)
	found, err := snapshot.NewIndex(l.facts.Snapshot()).Lookup(namespace, name, among)
	missed := errors.Is(err, snapshot.ErrNotFound)
	// A Service or an HPA is often only the namesake of the workload that could not be read.
	secondBest := len(found) > 0 && (found[0].IsService() || found[0].Kind == snapshot.HPAKind.Kind)
	if failure := l.failure(); failure != nil && (missed || secondBest) {
		return nil, c.Essential(fmt.Sprintf("%q", name), failure)
	} else if !missed && !l.mayBeCustom(found) {
		return found, err
	}
	pods, listErr := c.listPodsOnly(ctx, Scope{Namespace: namespace})
	l.note(PodsAPI, listErr)
	for _, pod := range pods {
		l.facts.AddPod(pod)
	}
	found, err = snapshot.NewIndex(l.facts.Snapshot()).Lookup(namespace, name, among)
	if unread := l.unread(); errors.Is(err, snapshot.ErrNotFound) && len(unread) > 0 {
		return nil, fmt.Errorf("%w (could not look among %s)", err, words.List(unread))
	}
	return found, err
}

// lookup gathers the objects of one name.
type lookup struct {
	*Client
	snapshot.Key
	facts *snapshot.Builder

	mu       sync.Mutex
	failures map[string]error
}

func (l *lookup) askEachKind(ctx context.Context, among snapshot.Among) {
	var reads sync.WaitGroup
	defer reads.Wait()
	for _, kind := range snapshot.WorkloadKinds {
		reads.Go(func() {
			ask(ctx, l, builtIn(kind), func(o *convert.WorkloadObject) {
				o.TypeMeta = builtIn(kind).typeMeta()
				if w, err := convert.Workload(o); err == nil {
					l.facts.AddWorkload(w)
				}
			})
		})
	}
	reads.Go(func() { ask(ctx, l, PodsAPI, func(p *corev1.Pod) { l.facts.AddPod(convert.Pod(p)) }) })
	reads.Go(func() { ask(ctx, l, servicesAPI, func(s *corev1.Service) { l.facts.AddService(convert.Service(s)) }) })
	if among == snapshot.PodOwners {
		return
	}
	reads.Go(func() { ask(ctx, l, nodesAPI, func(n *corev1.Node) { l.facts.AddNode(convert.Node(n)) }) })
	reads.Go(func() {
		hpas, err := l.listHPAs(ctx, Scope{Namespace: l.Namespace, FieldSelector: nameIs(l.Name)})
		l.note(builtIn(snapshot.HPAKind), err)
		for _, hpa := range hpas {
			l.facts.AddHPA(hpa)
		}
	})
}

// askForSuccessors reads what may run in place of a Deployment that rests at 0.
func (l *lookup) askForSuccessors(ctx context.Context) {
	for _, w := range l.facts.WithoutPods().Workloads {
		if !w.AtZero() || w.Kind != "Deployment" || w.Selector == "" {
			continue
		}
		l.addPrimary(ctx, l.facts, w)
		pods, err := l.listPodsOnly(ctx, Scope{Namespace: w.Namespace, LabelSelector: w.Selector})
		l.note(PodsAPI, err)
		for _, pod := range pods {
			l.facts.AddPod(pod)
		}
	}
}

// mayBeCustom reports whether all that was found is the HPA of a custom workload of the same name.
func (l *lookup) mayBeCustom(found []snapshot.Object) bool {
	return len(found) > 0 && found[0].Kind == snapshot.HPAKind.Kind &&
		slices.ContainsFunc(l.facts.WithoutPods().HPAs, func(hpa *snapshot.HPA) bool {
			return hpa.Target.Name == l.Name && !snapshot.IsBuiltIn(hpa.Target)
		})
}

func ask[T any](ctx context.Context, l *lookup, api resource, each func(*T)) {
	l.note(api, withName(ctx, l.Client, api, l.Key, each))
}

func nameIs(name string) string { return "metadata.name=" + fields.EscapeValue(name) }

// withName reads the object of that name or, with no namespace, those in every namespace.
func withName[T any](ctx context.Context, c *Client, api resource, key snapshot.Key, each func(*T)) error {
	if api == nodesAPI {
		key.Namespace = ""
	} else if key.Namespace == "" {
		return List(ctx, c, api, Scope{FieldSelector: nameIs(key.Name)}, func(page *jsonList[T]) error {
			for i := range page.Items {
				each(&page.Items[i])
			}
			return nil
		})
	}
	object, err := Get[T](ctx, c, api.path(key.Namespace, key.Name), nil, api.kind)
	if err == nil {
		each(object)
	}
	return err
}

func (l *lookup) note(api resource, err error) {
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

func (l *lookup) unread() []string { return slices.Sorted(maps.Keys(l.failures)) }

// failure is one that is more than a missing permission, or nil.
func (l *lookup) failure() error {
	for _, kind := range l.unread() {
		if err := l.failures[kind]; !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

// locate gives each target of a query for all namespaces those in which it exists.
func (c *Client) locate(ctx context.Context, q snapshot.Query) (snapshot.Query, error) {
	var targets []snapshot.Target
	for _, target := range q.Targets {
		located, err := c.locateTarget(ctx, q.For(target).Namespace, target)
		if err != nil {
			return q, err
		}
		targets = append(targets, located...)
	}
	return q.At(targets), nil
}

func (c *Client) locateTarget(
	ctx context.Context, namespace string, target snapshot.Target,
) (located []snapshot.Target, err error) {
	if namespace != "" {
		target.Namespace = namespace
		return []snapshot.Target{target}, nil
	}
	api := PodsAPI
	if target.Type != "" {
		if api, err = c.resourceNamed(target.Type); err != nil {
			return nil, err
		}
	}
	err = withName(ctx, c, api, snapshot.Key{Name: target.Name}, func(o *metav1.PartialObjectMetadata) {
		located = append(located, snapshot.Target{Namespace: o.Namespace, Type: target.Type, Name: o.Name})
	})
	switch {
	case err != nil:
		return nil, c.Essential(api.plural+" in all namespaces", err)
	case len(located) > 0:
		return located, nil
	case target.Type != "":
		return nil, snapshot.NotFound(target.Type, snapshot.Key{Name: target.Name}, nil)
	}
	objects, err := c.Lookup(ctx, "", target.Name, snapshot.PodOwners)
	return snapshot.Targets(objects), err
}

// Serves reports whether the word is a TYPE of this cluster.
func (c *Client) Serves(typed string) bool {
	_, err := c.resourceNamed(typed)
	return err == nil
}

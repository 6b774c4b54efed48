//go:build stores

package stores

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// All times are in seconds from the start of the test. The series continue for an hour after the start, so that they
// are still current when a slow test reads them.
const (
	minute, hour = 60, 3600
	seriesEnd    = hour
	day          = 24 * hour
	longAgo      = -30 * day
)

// workload is a Deployment, and its true history.
type workload struct {
	name string
	// labels holds additional labels for each series. It is empty or begins with a comma.
	labels string
	// inOtherCluster is true if the workload runs in another cluster, so that only the store has it.
	inOtherCluster bool
	pods           []pod
	// replicas and target are the HPA's replica count and target utilization over time. Its minReplicas is always 2.
	replicas, target timeSeries
	// maxReplicas is zero if the workload has no HPA.
	maxReplicas int
	// request and limit are in millicores. A limit of zero is none.
	request, limit float64
}

// pod is a pod with one container. The pod becomes Ready ten seconds after it starts.
type pod struct {
	name, replicaSet string
	start, end       int
	// restart is the time at which the container restarts, or zero if it never does.
	restart int
	// usage is in millicores. While it is above 900m, the container is throttled in 60% of periods. The throttling
	// takes 10% of the time, and the container waits for a CPU for another 25%.
	usage timeSeries
}

func (p pod) lastStart() int { return cmp.Or(p.restart, p.start) }

const requestMillicores, limitMillicores = 500, 1000

// timeSeries returns the value of a quantity at a given time.
type timeSeries func(at int) float64

func constant(value float64) timeSeries { return func(int) float64 { return value } }

// during returns a series that has the value between from and to, and follows otherwise at all other times.
func during(from, to int, value float64, otherwise timeSeries) timeSeries {
	return func(at int) float64 {
		if from <= at && at < to {
			return value
		}
		return otherwise(at)
	}
}

func newWorkload(name string) *workload {
	return &workload{
		name: name, replicas: constant(2), target: constant(60), maxReplicas: 6,
		request: requestMillicores, limit: limitMillicores,
	}
}

// add adds a pod of the given revision, which runs from start to end. Its name is truncated as Kubernetes would
// truncate it.
func (w *workload) add(revision, start, end int, usage timeSeries) {
	const letters = "bcdfghjklmnpqrstvwxz"
	n := len(w.pods)
	suffix := []byte{'x', 'x', letters[n/400%20], letters[n/20%20], letters[n%20]}
	replicaSet := fmt.Sprintf("%s-7d4b9c8f%c", w.name, letters[revision])
	name := (replicaSet + "-")[:min(len(replicaSet)+1, 58)] + string(suffix)
	w.pods = append(w.pods, pod{name: name, replicaSet: replicaSet, start: start, end: end, usage: usage})
}

// twoPods returns a workload with two pods that run the whole time.
func twoPods(name string, usage timeSeries) *workload {
	w := newWorkload(name)
	w.add(0, longAgo, seriesEnd, usage)
	w.add(0, longAgo, seriesEnd, usage)
	return w
}

func restarting() *workload {
	w := twoPods("restarts", constant(617))
	w.pods[0].restart = -2 * hour
	return w
}

// rolling returns a workload with a rollout whose new pods use 950m for 150s. The HPA mistakes that for load and scales
// up.
func rolling() *workload {
	const at = -2 * hour
	w := newWorkload("rolls")
	starting := func(start int) timeSeries { return during(start, start+150, 950, constant(70)) }
	for _, delay := range []int{0, 20} {
		w.add(0, longAgo, at+delay+30, constant(70))
		w.add(1, at+delay, seriesEnd, starting(at+delay))
		w.add(1, at+75, at+12*minute, starting(at+75))
	}
	w.replicas = during(at+75, at+12*minute, 4, constant(2))
	w.maxReplicas = 4
	return w
}

// flapping returns a workload whose load triples for three minutes in each quarter of an hour, eight times in a row.
func flapping() *workload {
	w := newWorkload("flaps")
	total := constant(560)
	usagePerPod := func(at int) float64 { return total(at) / w.replicas(at) }
	w.add(0, longAgo, seriesEnd, usagePerPod)
	w.add(0, longAgo, seriesEnd, usagePerPod)
	for wave := -3 * hour; wave < -hour; wave += 15 * minute {
		total = during(wave, wave+180, 1700, total)
		w.replicas = during(wave+30, wave+510, 6, w.replicas)
		for range 4 {
			w.add(0, wave+30, wave+510, usagePerPod)
		}
	}
	return w
}

// retargeted returns a workload that scales up because its HPA's target is halved.
func retargeted() *workload {
	const at = -2 * hour
	w := twoPods("retargeted", during(at+20, seriesEnd, 140, constant(280)))
	w.add(0, at+20, seriesEnd, constant(140))
	w.add(0, at+20, seriesEnd, constant(140))
	w.replicas = during(at+20, seriesEnd, 4, constant(2))
	w.target = during(at, seriesEnd, 30, constant(60))
	return w
}

const (
	deploymentYAML = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, namespace: shop}
spec: {replicas: %[1]d, selector: {matchLabels: {app: NAME}}, template: {spec: SPEC}}
status: {replicas: %[1]d, readyReplicas: %[1]d}`
	hpaYAML = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: NAME, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: NAME}
  minReplicas: 2
  maxReplicas: %d
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %.0f}}}]`
	podYAML = `
apiVersion: v1
kind: Pod
metadata:
  name: %[1]s
  namespace: shop
  labels: {app: NAME, pod-template-hash: %[2]s}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: NAME-%[2]s, uid: a, controller: true}]
spec: SPEC
status:
  phase: Running
  startTime: %[3]q
  conditions: [{type: Ready, status: "True", lastTransitionTime: %[4]q}]
  containerStatuses: [{name: app, state: {running: {startedAt: %[7]q}}}]
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: %[1]s, namespace: shop, labels: {app: NAME}}
timestamp: %[5]q
window: 15s
containers: [{name: app, usage: {cpu: %.0[6]fm}}]`
)

// objects returns the manifests of the workload's objects as the API server has them at the start of the test.
func (w *workload) objects(now time.Time) string {
	date := func(at int) string { return now.Add(time.Duration(at) * time.Second).UTC().Format(time.RFC3339) }
	documents := []string{fmt.Sprintf(deploymentYAML, int(w.replicas(0)))}
	if w.maxReplicas > 0 {
		documents = append(documents, fmt.Sprintf(hpaYAML, w.maxReplicas, w.target(0)))
	}
	for _, p := range w.pods {
		if p.start <= 0 && p.end > 0 {
			hash := strings.TrimPrefix(p.replicaSet, w.name+"-")
			documents = append(documents, fmt.Sprintf(podYAML,
				p.name, hash, date(p.start), date(p.start+10), date(0), p.usage(0), date(p.lastStart())))
		}
	}
	var limits string
	if w.limit > 0 {
		limits = fmt.Sprintf(", limits: {cpu: %.0fm}", w.limit)
	}
	spec := fmt.Sprintf("{nodeName: worker, containers: [{name: app, resources: {requests: {cpu: %.0fm}%s}}]}",
		w.request, limits)
	return strings.NewReplacer("NAME", w.name, "SPEC", spec).Replace(strings.Join(documents, "\n---\n"))
}

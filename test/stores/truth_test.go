//go:build stores

package stores

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Times are seconds from the start of the test. The series go on for an hour after it, so that a slow test
// finds them up to date.
const (
	minute, hour = 60, 3600
	horizon      = hour
	longAgo      = -30 * 24 * hour
)

// workload is a Deployment with an HPA, and all that truly happened to it.
type workload struct {
	name string
	// labels, unless empty, are added to each series. They begin with a comma.
	labels string
	// elsewhere says that it runs in another cluster.
	elsewhere bool
	pods      []pod
	// replicas and target are the HPA's, at a time. It has a minimum of 2, and a maximum of most.
	replicas, target course
	most             int
}

// pod has one container, with a limit of one core. It becomes Ready in ten seconds.
type pod struct {
	name, replicaSet string
	start, end       int
	// restart is zero if there is none.
	restart int
	// use is in millicores. It is throttled in 60% of periods while that is above 900m. That takes 10% of the
	// time, and it waits for a CPU for another 25%.
	use course
}

func (p pod) lastStart() int { return cmp.Or(p.restart, p.start) }

const requestMillicores, limitMillicores = 500, 1000

type course func(at int) float64

func constant(value float64) course { return func(int) float64 { return value } }

func during(from, to int, value float64, otherwise course) course {
	return func(at int) float64 {
		if from <= at && at < to {
			return value
		}
		return otherwise(at)
	}
}

func newWorkload(name string) *workload {
	return &workload{name: name, replicas: constant(2), target: constant(60), most: 6}
}

func (w *workload) add(revision, start, end int, use course) {
	const letters = "bcdfghjklmnpqrstvwxz"
	n := len(w.pods)
	suffix := []byte{'x', 'x', letters[n/400%20], letters[n/20%20], letters[n%20]}
	replicaSet := fmt.Sprintf("%s-7d4b9c8f%c", w.name, letters[revision])
	name := (replicaSet + "-")[:min(len(replicaSet)+1, 58)] + string(suffix)
	w.pods = append(w.pods, pod{name: name, replicaSet: replicaSet, start: start, end: end, use: use})
}

func pair(name string, use course) *workload {
	w := newWorkload(name)
	w.add(0, longAgo, horizon, use)
	w.add(0, longAgo, horizon, use)
	return w
}

func restarting() *workload {
	w := pair("restarts", constant(617))
	w.pods[0].restart = -2 * hour
	return w
}

// rolling has a rollout whose pods burn 950m for 150s. The HPA takes that for load.
func rolling() *workload {
	const at = -2 * hour
	w := newWorkload("rolls")
	starting := func(start int) course { return during(start, start+150, 950, constant(70)) }
	for _, delay := range []int{0, 20} {
		w.add(0, longAgo, at+delay+30, constant(70))
		w.add(1, at+delay, horizon, starting(at+delay))
		w.add(1, at+75, at+12*minute, starting(at+75))
	}
	w.replicas, w.most = during(at+75, at+12*minute, 4, constant(2)), 4
	return w
}

// flapping gets three times its load for three minutes in each quarter of an hour, eight times.
func flapping() *workload {
	w, total := newWorkload("flaps"), constant(560)
	share := func(at int) float64 { return total(at) / w.replicas(at) }
	w.add(0, longAgo, horizon, share)
	w.add(0, longAgo, horizon, share)
	for wave := -3 * hour; wave < -hour; wave += 15 * minute {
		total, w.replicas = during(wave, wave+180, 1700, total), during(wave+30, wave+510, 6, w.replicas)
		for range 4 {
			w.add(0, wave+30, wave+510, share)
		}
	}
	return w
}

// retargeted grows because its target is halved.
func retargeted() *workload {
	const at = -2 * hour
	w := pair("retargeted", during(at+20, horizon, 140, constant(280)))
	w.add(0, at+20, horizon, constant(140))
	w.add(0, at+20, horizon, constant(140))
	w.replicas, w.target = during(at+20, horizon, 4, constant(2)), during(at, horizon, 30, constant(60))
	return w
}

const (
	ownersYAML = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, namespace: shop}
spec: {replicas: %[1]d, selector: {matchLabels: {app: NAME}}, template: {spec: SPEC}}
status: {replicas: %[1]d, readyReplicas: %[1]d}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: NAME, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: NAME}
  minReplicas: 2
  maxReplicas: %[2]d
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %.0[3]f}}}]`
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

// objects are what the API server has of it now.
func (w *workload) objects(now time.Time) string {
	date := func(at int) string { return now.Add(time.Duration(at) * time.Second).UTC().Format(time.RFC3339) }
	documents := []string{fmt.Sprintf(ownersYAML, int(w.replicas(0)), w.most, w.target(0))}
	for _, p := range w.pods {
		if p.start <= 0 && p.end > 0 {
			hash := strings.TrimPrefix(p.replicaSet, w.name+"-")
			documents = append(documents, fmt.Sprintf(podYAML,
				p.name, hash, date(p.start), date(p.start+10), date(0), p.use(0), date(p.lastStart())))
		}
	}
	spec := fmt.Sprintf(
		"{nodeName: worker, containers: [{name: app, resources: {requests: {cpu: %dm}, limits: {cpu: %dm}}}]}",
		requestMillicores, limitMillicores)
	return strings.NewReplacer("NAME", w.name, "SPEC", spec).Replace(strings.Join(documents, "\n---\n"))
}

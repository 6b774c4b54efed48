package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"time"
)

// claimLab records the sizes in a ConfigMap, and returns the time of the first run, so that a later run continues the
// same counters. It exits early on two mistakes that would otherwise cause a long wait: metrics-server lacks a flag, or
// an earlier run used other sizes.
func claimLab() time.Time {
	const option = "--kubelet-use-node-status-port"
	if !bytes.Contains(call("GET", "/api/v1/namespaces/kube-system/pods/metrics-server", nil), []byte(option)) {
		log.Fatalf("metrics-server needs %s (addons.yaml)", option)
	}
	const path = "/api/v1/namespaces/default/configmaps"
	sizes := fmt.Sprintf("-nodes %d -pods %d -namespaces %d -replicas %d", *nodes, *pods, *namespaces, *replicas)
	create(path, obj{"name": "crowd"}, obj{"data": obj{"sizes": sizes}})
	var first struct {
		Metadata struct{ CreationTimestamp time.Time }
		Data     struct{ Sizes string }
	}
	check(json.Unmarshal(call("GET", path+"/crowd", nil), &first))
	if first.Data.Sizes != sizes {
		log.Fatalf("this lab holds a crowd of %s: repeat that, or start a new lab", first.Data.Sizes)
	}
	return first.Metadata.CreationTimestamp
}

func createNode(n int) {
	name := nodeName(n)
	conditions := []obj{{"type": "Ready", "status": "True", "reason": "KubeletReady"}}
	for _, kind := range []string{"MemoryPressure", "DiskPressure", "PIDPressure"} {
		conditions = append(conditions, obj{"type": kind, "status": "False", "reason": "KubeletHasNo" + kind})
	}
	for _, condition := range conditions {
		condition["lastHeartbeatTime"], condition["lastTransitionTime"] = time.Now(), started
	}
	var images []obj
	for i := range 30 {
		repository := fmt.Sprintf("registry.example.com/shop/image-%d", i)
		images = append(images, obj{"sizeBytes": 90 << 20,
			"names": []string{repository + "@sha256:" + pod(i).id("image"), repository + ":v2.14.3"}})
	}
	status := obj{"status": obj{
		"capacity":        obj{"cpu": "16", "memory": "64Gi", "pods": "110"},
		"allocatable":     obj{"cpu": "15890m", "memory": "60Gi", "pods": "110"},
		"addresses":       []obj{{"type": "InternalIP", "address": nodeIP}, {"type": "Hostname", "address": name}},
		"daemonEndpoints": obj{"kubeletEndpoint": obj{"Port": firstPort + n}},
		"nodeInfo":        obj{"kubeletVersion": "v1.34.3", "operatingSystem": "linux", "architecture": "amd64"},
		"conditions":      conditions,
		"images":          images,
	}}
	labels := obj{"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": fmt.Sprint("zone-", n%3)}
	taints := []obj{{"key": "crowd", "effect": "NoSchedule"}} // The taint keeps real pods off the node.
	create("/api/v1/nodes", obj{"name": name, "labels": labels}, obj{"spec": obj{"taints": taints}})
	call("PATCH", "/api/v1/nodes/"+name+"/status", status)
	create(leases, obj{"name": name}, lease(n))
}

const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"

func lease(n int) obj {
	now := time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")
	return obj{"spec": obj{"holderIdentity": nodeName(n), "leaseDurationSeconds": 40, "renewTime": now}}
}

// renewLeases renews each node's lease every 20 s, which is well within the node controller's grace period.
func renewLeases() {
	n := 0
	for range time.Tick(20 * time.Second / time.Duration(*nodes)) {
		go call("PATCH", leases+"/"+nodeName(n), lease(n))
		n = (n + 1) % *nodes
	}
}

func createNamespace(i int) {
	create("/api/v1/namespaces", obj{"name": namespaceName(i)}, obj{})
	create("/api/v1/namespaces/"+namespaceName(i)+"/serviceaccounts", obj{"name": "default"}, obj{})
}

// createWorkload creates a paused Deployment, its ReplicaSet and pods, and an HPA that has no reason to scale it.
func createWorkload(w int) {
	name := workloadName(w)
	in := "/namespaces/" + namespaceOf(w)
	first := pod(w * *replicas)
	count := min(*replicas, *pods-int(first))
	labels := func(extra ...string) obj {
		all := obj{"app": name, "app.kubernetes.io/part-of": "shop", "app.kubernetes.io/version": "2.14.3"}
		for _, key := range extra {
			all[key] = hash
		}
		return all
	}
	// The template names a service account that does not exist, so that the ReplicaSet controller cannot create pods
	// before the simulated pods exist.
	spec := func(labels obj) obj {
		template := podSpec(first)
		template["serviceAccountName"] = "absent"
		return obj{"replicas": count, "selector": obj{"matchLabels": labels},
			"template": obj{"metadata": obj{"labels": labels}, "spec": template}}
	}
	owner := func(kind, name, uid string) []obj {
		return []obj{{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": uid, "controller": true}}
	}
	paused := spec(labels())
	hashed := labels("pod-template-hash")
	paused["paused"] = true
	uid := create("/apis/apps/v1"+in+"/deployments", obj{"name": name, "labels": labels()}, obj{"spec": paused})
	uid = create("/apis/apps/v1"+in+"/replicasets",
		obj{"name": name + "-" + hash, "labels": hashed, "ownerReferences": owner("Deployment", name, uid)},
		obj{"spec": spec(hashed)})

	// The pods are created concurrently, so that the controllers see one change instead of many.
	inParallel(count, 20, func(i int) {
		p := first + pod(i)
		spec := podSpec(p)
		spec["nodeName"] = nodeName(int(p) % *nodes)
		metadata := obj{"name": p.name(), "labels": hashed, "annotations": obj{"prometheus.io/scrape": "true"},
			"ownerReferences": owner("ReplicaSet", name+"-"+hash, uid)}
		uids.Store(p, create("/api/v1"+in+"/pods", metadata, obj{"spec": spec}))
		call("PATCH", "/api/v1"+in+"/pods/"+p.name()+"/status", obj{"status": podStatus(p)})
	})

	var totalUsage, request int
	for p := first; p < first+pod(count); p++ {
		for _, c := range p.containers() {
			totalUsage += c.usage
			request += c.request
		}
	}
	// A workload below the target stays at its minimum. A workload above the target is held at max replicas.
	maxReplicas := 2 * count
	if totalUsage*100 > request*targetUtilization {
		maxReplicas = count
	}
	create("/apis/autoscaling/v2"+in+"/horizontalpodautoscalers", obj{"name": name}, obj{"spec": obj{
		"scaleTargetRef": obj{"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
		"minReplicas":    count, "maxReplicas": maxReplicas,
		"metrics": []obj{{"type": "Resource", "resource": obj{
			"name": "cpu", "target": obj{"type": "Utilization", "averageUtilization": targetUtilization}}}},
	}})
}

func podSpec(p pod) obj {
	lists := map[bool][]obj{}
	for _, c := range p.containers() {
		limits := obj{"memory": "512Mi"}
		if c.limit > 0 {
			limits["cpu"] = fmt.Sprint(c.limit, "m")
		}
		spec := obj{"name": c.name, "image": c.image(),
			"resources": obj{"requests": obj{"cpu": fmt.Sprint(c.request, "m"), "memory": "256Mi"}, "limits": limits}}
		if c.sidecar() {
			spec["restartPolicy"] = "Always"
		}
		if c.name == "app" {
			spec["env"] = []obj{
				{"name": "DATABASE_URL", "value": "postgres://db." + p.namespace() + ".svc.cluster.local:5432/shop"},
				{"name": "OTEL_EXPORTER_OTLP_ENDPOINT", "value": "http://collector.tracing.svc.cluster.local:4317"},
				{"name": "POD_NAME", "valueFrom": obj{"fieldRef": obj{"fieldPath": "metadata.name"}}},
			}
			spec["ports"] = []obj{{"name": "http", "containerPort": 8080}}
			spec["readinessProbe"] = obj{"httpGet": obj{"path": "/readyz", "port": "http"}}
			spec["livenessProbe"] = obj{"httpGet": obj{"path": "/healthz", "port": "http"}}
			spec["volumeMounts"] = []obj{{"name": "config", "mountPath": "/etc/app"}}
		}
		lists[c.sidecar()] = append(lists[c.sidecar()], spec)
	}
	return obj{"containers": lists[false], "initContainers": lists[true],
		"volumes": []obj{{"name": "config", "configMap": obj{"name": workloadName(p.workload())}}}}
}

func podStatus(p pod) obj {
	var conditions []obj
	kinds := []string{"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"}
	for _, kind := range kinds {
		conditions = append(conditions, obj{"type": kind, "status": "True", "lastTransitionTime": started})
	}
	lists := map[bool][]obj{}
	for _, c := range p.containers() {
		lists[c.sidecar()] = append(lists[c.sidecar()], obj{
			"name":        c.name,
			"ready":       true,
			"started":     true,
			"state":       obj{"running": obj{"startedAt": started}},
			"image":       c.image(),
			"imageID":     "sha256:" + pod(0).id(c.image()),
			"containerID": "containerd://" + p.id(c.name),
		})
	}
	return obj{"phase": "Running", "startTime": started, "conditions": conditions, "hostIP": nodeIP,
		"podIP":             fmt.Sprintf("10.%d.%d.%d", 128+p>>16, p>>8&255, p&255),
		"containerStatuses": lists[false], "initContainerStatuses": lists[true]}
}

// countPodsWithMetrics returns how many of the simulated pods metrics-server reports.
func countPodsWithMetrics() int {
	return bytes.Count(call("GET", "/apis/metrics.k8s.io/v1beta1/pods", nil), []byte("-"+hash+"-"))
}

# Deployment api: two pods that use 300m and 340m of a 400m request, under an HPA at 50%, on a 4-CPU node.
apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {pool: general}}
status: {capacity: {cpu: "4"}, allocatable: {cpu: 3900m, pods: "110"}}
---
apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetrics
metadata: {name: worker-1, labels: {pool: general}}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
usage: {cpu: 1000m}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop, uid: d1}
spec:
  replicas: 2
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: app
          resources: {requests: {cpu: 400m}, limits: {cpu: "1"}}
          env: [{name: DB_PASSWORD, value: not-for-sharing}]
status: {replicas: 2}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  minReplicas: 2
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
status:
  currentReplicas: 2
  desiredReplicas: 4
  currentMetrics: [{type: Resource, resource: {name: cpu, current: {averageUtilization: 80, averageValue: 320m}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: api-7f-a
  namespace: shop
  uid: ua
  labels: {app: api, pod-template-hash: 7f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7f, uid: r1, controller: true}]
spec:
  nodeName: worker-1
  containers:
    - name: app
      resources: {requests: {cpu: 400m}, limits: {cpu: "1"}}
      env: [{name: DB_PASSWORD, value: not-for-sharing}]
status:
  phase: Running
  startTime: "2026-02-01T00:00:00Z"
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-01T00:00:05Z"}]
  containerStatuses: [{name: app, containerID: "containerd://ca", state: {running: {startedAt: "2026-02-01T00:00:01Z"}}}]
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: api-7f-a, namespace: shop, labels: {app: api, pod-template-hash: 7f}}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
containers: [{name: app, usage: {cpu: 300m, memory: 10Mi}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: api-7f-b
  namespace: shop
  uid: ub
  labels: {app: api, pod-template-hash: 7f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7f, uid: r1, controller: true}]
spec:
  nodeName: worker-1
  containers:
    - name: app
      resources: {requests: {cpu: 400m}, limits: {cpu: "1"}}
      env: [{name: DB_PASSWORD, value: not-for-sharing}]
status:
  phase: Running
  startTime: "2026-02-01T00:00:00Z"
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-01T00:00:05Z"}]
  containerStatuses: [{name: app, containerID: "containerd://cb", state: {running: {startedAt: "2026-02-01T00:00:01Z"}}}]
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: api-7f-b, namespace: shop, labels: {app: api, pod-template-hash: 7f}}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
containers: [{name: app, usage: {cpu: 340m, memory: 10Mi}}]

# A rollout for shop.yaml: its first pod started at STARTED, and uses 900m at NOW. The HPA scaled to 3 as it started.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop, uid: d1}
spec:
  replicas: 3
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers: [{name: app, resources: {requests: {cpu: 400m}, limits: {cpu: "2"}}}]
status: {replicas: 3}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: api-9c
  namespace: shop
  creationTimestamp: STARTED
  labels: {app: api, pod-template-hash: 9c}
  annotations: {deployment.kubernetes.io/revision: "2"}
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: api, uid: d1, controller: true}]
---
apiVersion: v1
kind: Pod
metadata:
  name: api-9c-n
  namespace: shop
  uid: un
  labels: {app: api, pod-template-hash: 9c}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-9c, uid: r2, controller: true}]
spec:
  nodeName: worker-1
  containers: [{name: app, resources: {requests: {cpu: 400m}, limits: {cpu: "2"}}}]
status:
  phase: Running
  startTime: STARTED
  conditions: [{type: Ready, status: "True", lastTransitionTime: STARTED}]
  containerStatuses: [{name: app, containerID: "containerd://cn", state: {running: {startedAt: STARTED}}}]
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: api-9c-n, namespace: shop, labels: {app: api, pod-template-hash: 9c}}
timestamp: NOW
window: 15s
containers: [{name: app, usage: {cpu: 900m, memory: 10Mi}}]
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
  lastScaleTime: STARTED
  currentReplicas: 3
  desiredReplicas: 6
  currentMetrics: [{type: Resource, resource: {name: cpu, current: {averageUtilization: 128, averageValue: 513m}}}]

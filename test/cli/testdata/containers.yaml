# A pod for shop.yaml with a container of each role.
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  nodeName: worker-1
  initContainers:
    - {name: migrate, resources: {requests: {cpu: 10m}}}
    - {name: proxy, restartPolicy: Always, resources: {requests: {cpu: 50m}, limits: {cpu: 100m}}}
  containers:
    - {name: nginx, resources: {requests: {cpu: 200m}, limits: {cpu: 400m}}}
status: {phase: Running}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: web, namespace: shop}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
containers: [{name: proxy, usage: {cpu: 40m}}, {name: nginx, usage: {cpu: 60m}}]

# What "kubectl get -o yaml" gives: nothing shows that the lists are whole, and the pod's node is not here.
apiVersion: v1
kind: Pod
metadata:
  name: api-0
  labels: {app: api}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: api, controller: true}]
spec:
  nodeName: alder
  containers: [{name: app, resources: {requests: {cpu: 100m}, limits: {cpu: 500m}}}]
status: {phase: Running, startTime: 2026-03-01T10:00:00Z, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: api-0}
timestamp: 2026-03-01T12:00:00Z
window: 15s
containers: [{name: app, usage: {cpu: 80m}}]
---
# It counts a second pod, which is missing.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: api}
spec: {replicas: 2, selector: {matchLabels: {app: api}}}
status: {replicas: 2}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec: {scaleTargetRef: {kind: StatefulSet, name: api}, maxReplicas: 6, targetCPUUtilizationPercentage: 50}
---
# A node known only by its use, with the one pod that the input has of it.
apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetrics
metadata: {name: birch}
timestamp: 2026-03-01T12:00:00Z
window: 15s
usage: {cpu: 900m}
---
apiVersion: v1
kind: Pod
metadata: {name: tenant}
spec: {nodeName: birch, containers: [{name: app, resources: {requests: {cpu: 300m}}}]}
status: {phase: Running}

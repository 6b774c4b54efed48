# Manifests that have not been applied: no status, no samples and no cluster.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: app, resources: {requests: {cpu: 200m}, limits: {cpu: 200m}}}
---
# Its target is out of the limit's reach, and the manifest above sets the count.
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 6, targetCPUUtilizationPercentage: 95}
---
# One container forgot its "m", and the other its request.
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
        - {name: app, resources: {requests: {cpu: 250}, limits: {cpu: 500}}}
        - {name: logs}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec: {scaleTargetRef: {kind: Deployment, name: worker}, maxReplicas: 6, targetCPUUtilizationPercentage: 60}
---
# Its workload is in another file.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: elsewhere}
spec:
  scaleTargetRef: {kind: Deployment, name: elsewhere}
  maxReplicas: 6
  metrics:
    - {type: External, external: {metric: {name: queue_depth}, target: {type: AverageValue, averageValue: 10}}}

# GKE's HPA rightsizing, as manifests.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: app, resources: {requests: {cpu: 400m}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, maxReplicas: 6}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: api
  annotations: {gke.io/autoscaling-hpa-rightsizing-mode: gke-hpa-rightsizing-mode-policy}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: api}}

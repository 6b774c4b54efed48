# One namespace for each thing that stands between a manifest and its pods.
apiVersion: v1
kind: ResourceQuota
metadata: {name: team, namespace: full}
spec: {hard: {requests.cpu: 500m}}
status: {hard: {requests.cpu: 500m}, used: {requests.cpu: 400m}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: orders, namespace: full}
spec:
  replicas: 2
  selector: {matchLabels: {app: orders}}
  template:
    metadata: {labels: {app: orders}}
    spec: {containers: [{name: app, resources: {requests: {cpu: 400m}}}]}
status: {replicas: 1}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: orders, namespace: full}
spec: {scaleTargetRef: {kind: StatefulSet, name: orders}, maxReplicas: 6, targetCPUUtilizationPercentage: 50}
---
apiVersion: v1
kind: Pod
metadata:
  name: orders-0
  namespace: full
  labels: {app: orders}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: orders, controller: true}]
spec: {containers: [{name: app, resources: {requests: {cpu: 400m}}}]}
status: {phase: Running, startTime: 2026-03-01T10:00:00Z, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: orders-0, namespace: full}
timestamp: 2026-03-01T12:00:00Z
window: 15s
containers: [{name: app, usage: {cpu: 380m}}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds, namespace: bounded}
spec: {limits: [{type: Container, max: {cpu: "1"}, default: {cpu: 200m}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wide, namespace: bounded}
spec:
  selector: {matchLabels: {app: wide}}
  template:
    metadata: {labels: {app: wide}}
    spec: {containers: [{name: app, resources: {requests: {cpu: 100m}, limits: {cpu: "2"}}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unlimited, namespace: bounded}
spec:
  selector: {matchLabels: {app: unlimited}}
  template:
    metadata: {labels: {app: unlimited}}
    spec: {containers: [{name: app, resources: {requests: {cpu: 300m}}}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: fitted
  namespace: sized
  annotations: {vpaUpdates: "Pod resources updated by fitter: container 0: cpu request, cpu limit"}
spec: {containers: [{name: app, resources: {requests: {cpu: 587m}, limits: {cpu: 1174m}}}]}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: serverless
  namespace: sized
  annotations: {CapacityProvisioned: 0.5vCPU 1GB}
spec: {containers: [{name: app, resources: {requests: {cpu: 300m}, limits: {cpu: "2"}}}]}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: rounded
  namespace: sized
  annotations:
    autopilot.gke.io/resource-adjustment: >-
      {"input": {"containers": [{"name": "app", "requests": {"cpu": "100m"}, "limits": {"cpu": "1"}}]},
      "output": {"containers": [{"name": "app", "requests": {"cpu": "250m"}, "limits": {"cpu": "250m"}}]}}
spec: {containers: [{name: app, resources: {requests: {cpu: 250m}, limits: {cpu: 250m}}}]}
status: {phase: Running}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: held, namespace: events, annotations: {autoscaling.keda.sh/paused-replicas: "2"}}
spec:
  scaleTargetRef: {name: held}
  triggers: [{type: cpu, metricType: Utilization, metadata: {value: "60"}}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: deaf, namespace: events}
spec:
  scaleTargetRef: {name: deaf}
  triggers: [{type: rabbitmq, metadata: {host: "amqp://user:not-for-sharing@broker"}}]
status: {conditions: [{type: Ready, status: "False", reason: TriggerError, message: "amqp://user:not-for-sharing@broker"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: deaf, namespace: events}
spec: {replicas: 0, selector: {matchLabels: {app: deaf}}}
status: {replicas: 0}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: keda-hpa-deaf
  namespace: events
  ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: deaf, controller: true}]
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: deaf}
  maxReplicas: 10
  metrics: [{type: External, external: {metric: {name: s0-rabbitmq}, target: {type: AverageValue, averageValue: "5"}}}]

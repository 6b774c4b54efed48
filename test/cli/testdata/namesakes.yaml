# More to find by name, beside shop.yaml.
apiVersion: v1
kind: Service
metadata: {name: storefront, namespace: shop}
spec: {selector: {app: api}}
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: shop}
spec: {selector: {app: api}}
---
apiVersion: v1
kind: Service
metadata: {name: outside, namespace: shop}
spec: {type: ExternalName, externalName: example.com}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger, namespace: bank}
spec: {replicas: 0, selector: {matchLabels: {app: ledger}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: ledger-scaler, namespace: bank}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: ledger}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec: {selector: {matchLabels: {app: agent}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: bank}
spec: {selector: {matchLabels: {app: agent}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup, namespace: shop}
spec: {schedule: "@daily"}
---
apiVersion: v1
kind: Pod
metadata:
  name: backup-29539440-x
  namespace: shop
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: backup-29539440, uid: j1, controller: true}]
spec: {containers: [{name: app, resources: {requests: {cpu: 10m}}}]}
status: {phase: Running, startTime: "2026-03-01T12:00:00Z"}
---
# Two things that have nothing to do with each other.
apiVersion: apps/v1
kind: Deployment
metadata: {name: twin, namespace: shop}
spec: {selector: {matchLabels: {app: twin}}}
---
apiVersion: v1
kind: Pod
metadata: {name: twin, namespace: shop}
spec: {containers: [{name: app}]}
status: {phase: Running}
---
# A custom kind that has no /scale.
apiVersion: v1
kind: Pod
metadata:
  name: orders-1
  namespace: shop
  ownerReferences: [{apiVersion: example.com/v1, kind: Shard, name: orders, uid: s1, controller: true}]
spec: {containers: [{name: db}]}
status: {phase: Running}

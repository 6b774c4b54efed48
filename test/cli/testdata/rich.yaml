# Pods with every field that the plugin reads, each between fields that it skips in protobuf.
apiVersion: v1
kind: Pod
metadata:
  name: rich-5d-a
  namespace: shop
  uid: rich-uid
  labels: {app: rich, pod-template-hash: 5d}
  annotations:
    kubernetes.io/limit-ranger: "LimitRanger plugin set: cpu request for container app; cpu limit for container app"
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rich-5d, uid: r5, controller: true}]
  deletionTimestamp: "2026-03-01T12:00:20Z"
  finalizers: [example.com/skipped]
  managedFields:
    - {manager: skipped, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}
spec:
  nodeName: worker-1
  overhead: {cpu: 11m, memory: 12Mi}
  resources: {requests: {cpu: 900m, memory: 900Mi}, limits: {cpu: "3"}}
  volumes: [{name: data, secret: {secretName: skipped}}]
  initContainers:
    - name: migrate
      image: skipped
      env: [{name: DB_PASSWORD, value: skipped}]
      resources: {requests: {cpu: 700m}}
    - name: proxy
      command: [skipped]
      restartPolicy: Always
      resources: {requests: {cpu: 50m, memory: 20Mi}, limits: {cpu: 200m}}
      startupProbe: {exec: {command: [skipped]}}
  containers:
    - name: app
      image: skipped
      command: [skipped]
      args: [skipped]
      workingDir: /skipped
      ports: [{name: skipped, containerPort: 8080}]
      env:
        - {name: GOMAXPROCS, value: "64"}
        - {name: DB_PASSWORD, value: skipped}
      envFrom: [{secretRef: {name: skipped}}]
      resources: {requests: {cpu: 400m, memory: 100Mi}, limits: {cpu: "1"}}
      resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
      volumeMounts: [{name: data, mountPath: /skipped}]
      livenessProbe: {httpGet: {path: /skipped, port: 8080}}
      readinessProbe: {httpGet: {path: /skipped, port: 8080}, initialDelaySeconds: 30}
      startupProbe: {httpGet: {path: /skipped, port: 8080}, failureThreshold: 60}
      lifecycle: {preStop: {exec: {command: [skipped]}}}
      terminationMessagePath: /skipped
      securityContext: {runAsUser: 1000}
    - name: crashing
      resources: {requests: {cpu: 30m}}
status:
  phase: Running
  startTime: "2026-02-01T00:00:00Z"
  conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2026-02-01T00:00:05Z"}
    - {type: PodResizePending, status: "True", reason: Deferred, message: the node is full}
  initContainerStatuses:
    - name: migrate
      containerID: containerd://migrate-id
      state: {terminated: {exitCode: 0}}
    - name: proxy
      image: skipped
      containerID: containerd://proxy-id
      restartCount: 2
      state: {running: {startedAt: "2026-02-01T00:00:02Z"}}
      allocatedResources: {cpu: 40m}
      resources: {requests: {cpu: 40m}, limits: {cpu: 150m}}
  containerStatuses:
    - name: app
      image: skipped
      imageID: skipped
      containerID: containerd://app-id
      restartCount: 3
      state: {running: {startedAt: "2026-02-01T00:00:03Z"}}
      lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: skipped}}
      allocatedResources: {cpu: 250m}
      resources: {requests: {cpu: 250m}, limits: {cpu: 600m}}
      volumeMounts: [{name: data, mountPath: /skipped}]
      user: {linux: {uid: 1000, gid: 1000}}
    - name: crashing
      restartCount: 9
      state: {waiting: {reason: CrashLoopBackOff}}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: rich-5d-a, namespace: shop, labels: {app: rich, pod-template-hash: 5d}}
timestamp: "2026-03-01T12:00:00Z"
window: 17s
containers:
  - {name: proxy, usage: {cpu: 12345678n, memory: 7Mi}}
  - {name: app, usage: {cpu: 321m, memory: 70Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: choosy, namespace: shop, labels: {app: rich}}
spec:
  nodeSelector: {pool: general}
  tolerations:
    - {key: gpu, operator: Exists, effect: NoSchedule}
    - {key: team, value: shop}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: NotIn, values: [b]}]
            matchFields: [{key: metadata.name, operator: In, values: [worker-1]}]
  containers: [{name: app, image: skipped, resources: {requests: {cpu: "8"}}}]
status:
  phase: Pending
  conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      message: 1 Insufficient cpu
      lastTransitionTime: "2026-02-02T00:00:00Z"
---
# A static pod, from a server before 1.33.
apiVersion: v1
kind: Pod
metadata:
  name: static-worker-1
  namespace: shop
  uid: mirror-uid
  labels: {app: rich}
  annotations: {kubernetes.io/config.mirror: static-hash, kubernetes.io/config.hash: static-hash}
spec:
  nodeName: worker-1
  containers: [{name: app, image: skipped}]
status: {phase: Running, resize: Infeasible}
---
# Its command and args are skipped in other pods, but here they hold the HPA's settings.
apiVersion: v1
kind: Pod
metadata: {name: kube-controller-manager-cp, namespace: kube-system, labels: {component: kube-controller-manager}}
spec:
  nodeName: cp
  containers:
    - name: kube-controller-manager
      command: [kube-controller-manager, --horizontal-pod-autoscaler-tolerance=0.2]
      args: [--horizontal-pod-autoscaler-sync-period=30s]
status: {phase: Running}

# A managed cluster, read with few permissions while metrics-server is down.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
serverVersion: v1.34.1
complete: [{of: pods, namespace: demo}]

# The plugin ignores this key.
shorthand:
  - &running {namespace: demo, node: alder, phase: Running, startedAt: 2026-03-01T10:00:00Z,
      ready: {status: "True", changed: 2026-03-01T10:00:10Z}}
  - &cpu50 {type: Resource, name: cpu, target: {utilization: 50}}

gaps:
  - {topic: usage, what: "CPU use", why: "the metrics API does not answer", next: "Check metrics-server.", outage: true}
  - {topic: nodeUsage, what: "the node's CPU use", why: "the metrics API does not answer",
     next: "Check metrics-server."}
  - {topic: throttling, what: "throttling", why: "you may not get nodes/proxy", next: "Ask for that permission.",
     nodes: [alder]}
  - {topic: nodeRoom, what: "the room on the nodes", why: "you may not list pods in all namespaces"}
  - {topic: hpaInput, what: "the scale of StatefulSet hidden", why: "you may not get statefulsets/scale"}
  - {topic: history, what: "past use", why: "no Prometheus was found", next: "Pass --prometheus URL."}
  - {topic: controlPlane, what: "the scheduler's queues", why: "you may not forward ports"}

nodes:
  - {name: alder, capacityMillicores: 2000, allocatableMillicores: 1900}
  # Only its totals were kept.
  - {name: birch, capacityMillicores: 2000, allocatableMillicores: 1900, booked: {requestedMillicores: 1500, pods: 12}}

workloads:
  - {name: api, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=api,
     template: {containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}]}}

hpas:
  # Only the status has a reading.
  - {name: api, namespace: demo, target: {kind: StatefulSet, name: api}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 80}}],
     status: {currentReplicas: 2, desiredReplicas: 4}}
  - {name: hidden, namespace: demo, target: {kind: StatefulSet, name: hidden}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}

pods:
  - {name: api-0, <<: *running, labels: {app: api}, owner: {kind: StatefulSet, name: api},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}]}
  - {name: api-1, namespace: demo, node: birch, phase: Running, labels: {app: api},
     owner: {kind: StatefulSet, name: api},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}]}
  - {name: too-big, namespace: demo, phase: Pending,
     unschedulable: {status: "False", message: "0/5 nodes are available: 5 Insufficient cpu. preemption: no victims"},
     containers: [{name: app, role: app, requestMillicores: 1000}]}

# The API server has no pod, and runs the controllers too.
controlPlane:
  processes:
    - {component: kube-apiserver, windowSeconds: 10, cpuSeconds: 2, queues: [{name: deployment, adds: 3}]}

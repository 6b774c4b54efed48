# Kubernetes 1.22: no autoscaling/v2, no ContainerResource metric, and rival HPAs both act.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
serverVersion: v1.22.17
context: staging
complete: [{of: pods}, {of: podMetrics}]
hpaController: {pod: {namespace: kube-system, name: kube-controller-manager-alder}, tolerance: 0.2}

# The plugin ignores this key.
shorthand:
  - &running {namespace: demo, node: alder, phase: Running, startedAt: 2026-03-01T10:00:00Z,
      ready: {status: "True", changed: 2026-03-01T10:00:10Z}}
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}
  - &app {name: app, role: app, requestMillicores: 100}
  - &cpu50 {type: Resource, name: cpu, target: {utilization: 50}}

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}

workloads:
  - {name: capped, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=capped,
     template: {containers: [*app]}}
  - {name: diluted, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=diluted,
     template: {containers: [*app, {name: proxy, role: app, requestMillicores: 300}]}}
  - {name: twin, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=twin}

hpas:
  - {name: capped, namespace: demo, target: {kind: StatefulSet, name: capped}, minReplicas: 1, maxReplicas: 2,
     metrics: [*cpu50]}
  - {name: diluted, namespace: demo, target: {kind: StatefulSet, name: diluted}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: twin, namespace: demo, target: {kind: StatefulSet, name: twin}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: twin-too, namespace: demo, target: {kind: StatefulSet, name: twin}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}

pods:
  - {name: capped-0, <<: *running, labels: {app: capped}, owner: {kind: StatefulSet, name: capped},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 90_000_000}]}]}
  - {name: capped-1, <<: *running, labels: {app: capped}, owner: {kind: StatefulSet, name: capped},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 90_000_000}]}]}
  - {name: diluted-0, <<: *running, labels: {app: diluted}, owner: {kind: StatefulSet, name: diluted},
     containers: [*app, {name: proxy, role: app, requestMillicores: 300}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 120_000_000}, {name: proxy, nanocores: 2_000_000}]}]}
  - {name: twin-0, <<: *running, labels: {app: twin}, owner: {kind: StatefulSet, name: twin},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 80_000_000}]}]}

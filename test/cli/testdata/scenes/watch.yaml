# As -w saves it: series of samples, a pod that has gone, and scaling in both directions.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging
complete: [{of: pods}, {of: podMetrics}]

# The plugin ignores this key.
shorthand:
  - &running {namespace: demo, node: alder, phase: Running, startedAt: 2026-03-01T10:00:00Z,
      ready: {status: "True", changed: 2026-03-01T10:00:10Z}}
  - &placed {namespace: demo, node: alder}
  - &app {name: app, role: app, requestMillicores: 100}
  - &cpu50 {type: Resource, name: cpu, target: {utilization: 50}}

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{time: 2026-03-01T11:58:50Z, nanocores: 900_000_000},
       {time: 2026-03-01T11:59:20Z, nanocores: 500_000_000}, {time: 2026-03-01T11:59:50Z, nanocores: 200_000_000}]}

workloads:
  - {name: api, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=api}

hpas:
  - {name: api, namespace: demo, target: {kind: StatefulSet, name: api}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}

pods:
  - {name: api-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:58:40Z,
       ready: {status: "True", changed: 2026-03-01T11:59:10Z},
     labels: {app: api}, owner: {kind: StatefulSet, name: api},
     containers: [{name: app, role: app, requestMillicores: 100, startedAt: 2026-03-01T11:58:40Z}],
     usage: [{time: 2026-03-01T11:58:50Z, windowSeconds: 15, containers: [{name: app, nanocores: 300_000_000}]},
       {time: 2026-03-01T11:59:20Z, windowSeconds: 15, containers: [{name: app, nanocores: 120_000_000}]},
       {time: 2026-03-01T11:59:50Z, windowSeconds: 15, containers: [{name: app, nanocores: 50_000_000}]}]}
  # Has lost its sample.
  - {name: api-1, <<: *running, labels: {app: api}, owner: {kind: StatefulSet, name: api},
     earlier: [{time: 2026-03-01T11:58:50Z, windowSeconds: 15, containers: [{name: app, nanocores: 60_000_000}]},
       {time: 2026-03-01T11:59:20Z, windowSeconds: 15, containers: [{name: app, nanocores: 40_000_000}]}],
     containers: [*app]}

watch:
  gone:
    - leftAt: 2026-03-01T11:59:30Z
      pod: {name: api-2, <<: *running, containers: [*app],
        usage: [{time: 2026-03-01T11:58:50Z, containers: [{name: app, nanocores: 70_000_000}]}]}
  scales:
    - {namespace: demo, workload: {kind: StatefulSet, name: api}, time: 2026-03-01T11:59:00Z, from: 2, to: 3}
    - {namespace: demo, workload: {kind: StatefulSet, name: api}, time: 2026-03-01T11:59:30Z, from: 3, to: 2}

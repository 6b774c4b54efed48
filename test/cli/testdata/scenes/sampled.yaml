# As --sample saves it: use is the growth of the counters, apart from what the HPA reads.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: &now 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging
complete: [{of: pods}, {of: podMetrics}]
sampled: true

# The plugin ignores this key.
shorthand:
  - &running {namespace: demo, node: alder, phase: Running, startedAt: 2026-03-01T10:00:00Z,
      ready: {status: "True", changed: 2026-03-01T10:00:10Z}}
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}
  - &cpu50 {type: Resource, name: cpu, target: {utilization: 50}}

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}

workloads:
  - {name: api, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=api}

hpas:
  - {name: api, namespace: demo, target: {kind: StatefulSet, name: api}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}

pods:
  - {name: api-0, <<: *running, labels: {app: api}, owner: {kind: StatefulSet, name: api},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200,
       cgroup: {quotaMicros: 20000, periodMicros: 100000,
       counters: [{time: 2026-03-01T11:59:30Z, usageSeconds: 100, periods: 1000, throttledPeriods: 10,
       throttledSeconds: 1, waitingSeconds: 5},
       {time: *now, usageSeconds: 104.5, periods: 1300, throttledPeriods: 130, throttledSeconds: 7,
       waitingSeconds: 5}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  # The kubelet gave no readings of it.
  - {name: api-1, <<: *running, labels: {app: api}, owner: {kind: StatefulSet, name: api},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}

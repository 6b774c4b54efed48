# What the kubelets' pressure and counters tell of the present, and who takes a node's CPU.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: &now 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging
complete: [{of: pods, namespace: demo}, {of: podMetrics, namespace: demo}, {of: limitRanges, namespace: demo},
  {of: resourceQuotas, namespace: demo}]

# The plugin ignores this key.
shorthand:
  - &old 2026-02-01T12:00:00Z
  - &before 2026-03-01T11:59:45Z
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}
  - &up {namespace: demo, phase: Running, startedAt: *old, ready: {status: "True", changed: *old}}
  - &quota {startedAt: *old, quotaMicros: 50000, periodMicros: 100000}
  - &app {name: app, role: app, requestMillicores: 100, startedAt: *old}
  - &limited {<<: *app, requestMillicores: 300, limitMillicores: 500}
  - &calm {time: *now, avg10: 0.2, avg60: 0.3}
  - &web {kind: StatefulSet, name: web, group: apps}

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 3_500_000_000}]}
  - name: birch
    capacityMillicores: 8000
    allocatableMillicores: 7900
    usage: [{<<: *sample, nanocores: 7_950_000_000}]
    booked: {requestedMillicores: 1400, pods: 4}
    system: {kubeletMillicores: 90, runtimeMillicores: 40}
    neighbors:
      - {namespace: demo, name: encoder, owner: {kind: Pod, name: encoder}, usageMillicores: 7300, requestMillicores: 200}
      - {namespace: demo, name: patient, owner: {kind: Pod, name: patient}, usageMillicores: 210, requestMillicores: 1000}
      - {namespace: demo, name: web-0, owner: *web, usageMillicores: 120, requestMillicores: 100}
      - {namespace: kube-system, name: agent-x, owner: {kind: DaemonSet, name: agent}, usageMillicores: 30,
         requestMillicores: 100}

workloads:
  - {namespace: demo, <<: *web, selector: app=web, replicas: 1, statusReplicas: 1, template: {containers: [*app]}}

hpas:
  - {namespace: demo, name: web, target: *web, minReplicas: 1, maxReplicas: 5,
     metrics: [{type: Resource, name: cpu, target: {averageMilli: 250}}]}

pods:
  # A full node: the pod that fills it, a victim, and a victim that is below its request.
  - {name: encoder, <<: *up, node: birch,
     containers: [{<<: *app, requestMillicores: 200, pressure: {time: *now, avg10: 31, avg60: 30}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 7_300_000_000}]}]}
  - {name: web-0, <<: *up, node: birch, labels: {app: web}, owner: *web,
     containers: [{<<: *app, pressure: {time: *now, avg10: 71, avg60: 64}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 120_000_000}]}]}
  - {name: patient, <<: *up, node: birch,
     containers: [{<<: *app, requestMillicores: 1000, pressure: {time: *now, avg10: 26, avg60: 28}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 210_000_000}]}]}
  # No pressure rules throttling out.
  - {name: calm, <<: *up, node: alder, containers: [{<<: *limited, pressure: *calm}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 200_000_000}]}]}
  # The same totals, with and without a second reading.
  - {name: mended, <<: *up, node: alder,
     containers: [{<<: *limited, cgroup: {<<: *quota, counters: [
       {time: *before, periods: 999_850, throttledPeriods: 400_000},
       {time: *now, periods: 1_000_000, throttledPeriods: 400_000}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 200_000_000}]}]}
  - {name: read-once, <<: *up, node: alder,
     containers: [{<<: *limited, cgroup: {<<: *quota, counters: [
       {time: *now, periods: 1_000_000, throttledPeriods: 400_000}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 200_000_000}]}]}
  # High pressure after a calm life, which one reading cannot explain.
  - {name: stalled, <<: *up, node: alder,
     containers: [{<<: *limited, pressure: {time: *now, avg10: 58, avg60: 41}, cgroup: {<<: *quota, counters: [
       {time: *now, periods: 1_000_000, throttledPeriods: 2000, throttledSeconds: 100, waitingSeconds: 900}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 200_000_000}]}]}
  - {name: unbounded, <<: *up, node: alder, containers: [*limited],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 1_600_000_000}]}]}
  - {name: one-thread, <<: *up, node: alder, containers: [{<<: *app, requestMillicores: 2000, pressure: *calm}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 997_000_000}]}]}

# Workloads whose pods are not alike, or to which something has just happened.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: &now 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging
complete: [{of: pods}, {of: podMetrics}]

# The plugin ignores this key.
shorthand:
  - &old 2026-02-01T12:00:00Z
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}
  - &placed {namespace: demo, node: alder}
  - &up {phase: Running, startedAt: *old, ready: {status: "True", changed: *old}}
  - &quota {quotaMicros: 100000, periodMicros: 100000}
  - &calm {<<: *quota, startedAt: *old, counters: [{time: *now, periods: 9000, throttledPeriods: 9}]}
  - &bursts {<<: *quota, startedAt: *old, counters: [
      {time: 2026-03-01T11:59:42Z, periods: 8820, throttledPeriods: 3920},
      {time: *now, periods: 9000, throttledPeriods: 4000}]}
  - &sized {name: app, role: app, requestMillicores: 200, limitMillicores: 1000}
  - &app {<<: *sized, startedAt: *old, cgroup: *calm}
  - &template {containers: [{name: app, role: app, requestMillicores: 200, limitMillicores: 1000}]}
  - &uses100 [{<<: *sample, containers: [{name: app, nanocores: 100_000_000}]}]
  - &uses300 [{<<: *sample, containers: [{name: app, nanocores: 300_000_000}]}]

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}
  - {name: birch, capacityMillicores: 32000, allocatableMillicores: 31900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}

workloads:
  - {name: rolling, namespace: demo, group: apps, kind: Deployment, replicas: 3, statusReplicas: 3,
     selector: app=rolling, rollout: {overdue: {status: "False", reason: ProgressDeadlineExceeded}}}
  - {name: killed, namespace: demo, group: apps, kind: StatefulSet, replicas: 2, statusReplicas: 2,
     selector: app=killed, template: *template}
  - {name: threaded, namespace: demo, group: apps, kind: StatefulSet, replicas: 1, statusReplicas: 1,
     selector: app=threaded, template: *template}

hpas:
  - {name: rolling, namespace: demo, target: {kind: Deployment, name: rolling}, minReplicas: 3, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 70}}]}

events:
  - {namespace: demo, object: {kind: HorizontalPodAutoscaler, name: rolling}, reason: SuccessfulRescale,
     message: "New size: 6; reason: cpu resource utilization (percentage of request) above target",
     last: 2026-03-01T11:30:00Z}
  - {namespace: demo, object: {kind: HorizontalPodAutoscaler, name: rolling}, reason: SuccessfulRescale,
     message: "New size: 3; reason: All metrics below target", last: 2026-03-01T11:50:00Z}
  - {namespace: demo, object: {kind: Pod, name: killed-0}, container: app, reason: Unhealthy, count: 14,
     probe: {kind: liveness, fault: timeout}, last: 2026-03-01T11:58:00Z}
  - {namespace: demo, object: {kind: Pod, name: killed-1}, container: app, reason: Unhealthy, count: 21,
     probe: {kind: liveness, fault: timeout}, last: 2026-03-01T11:59:00Z}

pods:
  # A rollout to a larger request.
  - {name: rolling-7f-a, <<: [*placed, *up], labels: {app: rolling, pod-template-hash: 7f},
     owner: {group: apps, kind: ReplicaSet, name: rolling-7f}, containers: [*app], usage: *uses100}
  - {name: rolling-7f-b, <<: [*placed, *up], labels: {app: rolling, pod-template-hash: 7f},
     owner: {group: apps, kind: ReplicaSet, name: rolling-7f}, containers: [*app], usage: *uses100}
  - {name: rolling-9c-a, <<: *placed, labels: {app: rolling, pod-template-hash: 9c},
     phase: Running, startedAt: &rolled 2026-03-01T11:20:00Z, ready: {status: "True", changed: *rolled},
     owner: {group: apps, kind: ReplicaSet, name: rolling-9c},
     containers: [{name: app, role: app, requestMillicores: 500, limitMillicores: 1000, cgroup: *calm}],
     usage: *uses300}
  # On nodes of two sizes.
  - {name: agent-a, <<: [*placed, *up], owner: {group: apps, kind: DaemonSet, name: agent}, containers: [*app],
     usage: *uses100}
  - {name: agent-b, namespace: demo, node: birch, <<: *up, owner: {group: apps, kind: DaemonSet, name: agent},
     containers: [*app], usage: *uses100}
  # One is between two kills, and the other waits for its next start.
  - {name: killed-0, <<: [*placed, *up], labels: {app: killed}, owner: {group: apps, kind: StatefulSet, name: killed},
     containers: [{<<: *sized, restarts: 4, startedAt: &again 2026-03-01T11:58:30Z,
       lastExit: {reason: Error, code: 137, at: 2026-03-01T11:58:20Z},
       cgroup: {<<: *quota, startedAt: *again, counters: [{time: *now, periods: 900, throttledPeriods: 700}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 950_000_000}]}]}
  - {name: killed-1, <<: *placed, labels: {app: killed}, owner: {group: apps, kind: StatefulSet, name: killed},
     phase: Running, startedAt: *old, ready: {status: "False", changed: 2026-03-01T11:59:10Z},
     containers: [{<<: *sized, restarts: 7, waiting: CrashLoopBackOff,
       lastExit: {reason: Error, code: 137, at: 2026-03-01T11:59:10Z}}]}
  # Too many threads, by the spec and by the kernel's count.
  - {name: threaded-0, namespace: demo, node: birch, <<: *up, labels: {app: threaded},
     owner: {group: apps, kind: StatefulSet, name: threaded},
     containers: [{<<: *sized, startedAt: *old, runtime: {setting: GOMAXPROCS, count: 32}, cgroup: *bursts}],
     usage: *uses100}
  - {name: pooled, <<: [*placed, *up], containers: [{<<: *sized, startedAt: *old, cgroup: {<<: *bursts, threads: 240}}],
     usage: *uses100}
  # A CronJob's last run, and one that has no sample yet.
  - {name: nightly-29538000-a, <<: *placed, phase: Succeeded, startedAt: 2026-02-28T12:00:00Z,
     owner: {group: batch, kind: Job, name: nightly-29538000}, containers: [*sized]}
  - {name: nightly-29539439-a, <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:40Z,
     owner: {group: batch, kind: Job, name: nightly-29539439}, containers: [*sized]}

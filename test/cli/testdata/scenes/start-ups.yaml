# Containers that are starting or have just started, with each cause and each thing that an HPA makes of it.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: &now 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging
complete: [{of: pods}, {of: podMetrics}]

# The plugin ignores this key.
shorthand:
  - &placed {namespace: demo, node: alder}
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}
  - &cpu50 {type: Resource, name: cpu, target: {utilization: 50}}

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}

workloads:
  - {name: counted, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=counted}
  - {name: probed, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=probed}
  - {name: not-yet, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=not-yet}
  - {name: restarted, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=restarted}
  - {name: covered, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=covered}

hpas:
  - {name: counted, namespace: demo, target: {kind: StatefulSet, name: counted}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: probed, namespace: demo, target: {kind: StatefulSet, name: probed}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: not-yet, namespace: demo, target: {kind: StatefulSet, name: not-yet}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: restarted, namespace: demo, target: {kind: StatefulSet, name: restarted}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50], behavior: {scaleUp: {windowSeconds: 300}}}
  - {name: covered, namespace: demo, target: {kind: StatefulSet, name: covered}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}

pods:
  # Ready at once, so the HPA counts the spike that it caused itself.
  - {name: counted-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:58:30Z,
       ready: {status: "True", changed: 2026-03-01T11:58:35Z},
     labels: {app: counted}, owner: {kind: StatefulSet, name: counted},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 500, startedAt: 2026-03-01T11:58:30Z,
       cgroup: {startedAt: 2026-03-01T11:58:30Z, periodMicros: 100000,
       counters: [{time: *now, usageSeconds: 40, periods: 900, throttledPeriods: 600}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 450_000_000}]}]}
  # Not Ready yet.
  - {name: probed-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:00Z,
       ready: {status: "False", changed: 2026-03-01T11:59:00Z},
     labels: {app: probed}, owner: {kind: StatefulSet, name: probed},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 2000,
       startedAt: 2026-03-01T11:59:00Z}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 400_000_000}]}]}
  # Ready, but since the sample began.
  - {name: not-yet-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:30Z,
       ready: {status: "True", changed: 2026-03-01T11:59:45Z},
     labels: {app: not-yet}, owner: {kind: StatefulSet, name: not-yet},
     containers: [{name: app, role: app, requestMillicores: 100, startedAt: 2026-03-01T11:59:30Z}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 400_000_000}]}]}
  # Over, after a restart. The HPA already waits long enough.
  - {name: restarted-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T10:00:00Z,
       ready: {status: "True", changed: 2026-03-01T10:00:05Z},
     labels: {app: restarted}, owner: {kind: StatefulSet, name: restarted},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 500, startedAt: 2026-03-01T11:50:00Z,
       restarts: 1, cgroup: {startedAt: 2026-03-01T11:50:00Z, periodMicros: 100000,
       counters: [{time: *now, usageSeconds: 40, periods: 700, throttledPeriods: 400}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  # Over before it became Ready.
  - {name: covered-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:50:00Z,
       ready: {status: "True", changed: 2026-03-01T11:52:00Z},
     labels: {app: covered}, owner: {kind: StatefulSet, name: covered},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 500, startedAt: 2026-03-01T11:50:00Z,
       cgroup: {startedAt: 2026-03-01T11:50:00Z, periodMicros: 100000,
       counters: [{time: *now, usageSeconds: 40, periods: 700, throttledPeriods: 400}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  # Only its counters show it.
  - {name: too-new-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:40Z,
       ready: {status: "True", changed: 2026-03-01T11:59:42Z},
     labels: {app: too-new}, owner: {kind: StatefulSet, name: too-new},
     containers: [{name: app, role: app, requestMillicores: 100, startedAt: 2026-03-01T11:59:40Z,
       cgroup: {startedAt: 2026-03-01T11:59:40Z, periodMicros: 100000,
       counters: [{time: *now, usageSeconds: 8, periods: 0, throttledPeriods: 0}]}}]}
  # Far above an older replica, in a numbered rollout.
  - {name: web-b7c-new,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:00Z,
       ready: {status: "True", changed: 2026-03-01T11:59:05Z},
     owner: {kind: ReplicaSet, name: web-b7c}, labels: {pod-template-hash: b7c},
     containers: [{name: app, role: app, requestMillicores: 100, startedAt: 2026-03-01T11:59:00Z}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 400_000_000}]}]}
  - {name: web-f4d-old,
     <<: *placed, phase: Running, startedAt: 2026-03-01T10:00:00Z,
       ready: {status: "True", changed: 2026-03-01T10:00:05Z},
     owner: {kind: ReplicaSet, name: web-f4d}, labels: {pod-template-hash: f4d},
     containers: [{name: app, role: app, requestMillicores: 100, startedAt: 2026-03-01T10:00:00Z}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 30_000_000}]}]}
  # Only events tell the cause: a rollout, and a scale-up.
  - {name: mail-b7c-new,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:00Z,
       ready: {status: "True", changed: 2026-03-01T11:59:05Z},
     owner: {kind: ReplicaSet, name: mail-b7c}, labels: {pod-template-hash: b7c},
     containers: [{name: app, role: app, requestMillicores: 100, startedAt: 2026-03-01T11:59:00Z}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 400_000_000}]}]}
  - {name: search-b7c-new,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:00Z,
       ready: {status: "True", changed: 2026-03-01T11:59:05Z},
     owner: {kind: ReplicaSet, name: search-b7c}, labels: {pod-template-hash: b7c},
     containers: [{name: app, role: app, requestMillicores: 100, startedAt: 2026-03-01T11:59:00Z}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 400_000_000}]}]}

events:
  - {namespace: demo, object: {kind: HorizontalPodAutoscaler, name: counted}, reason: SuccessfulRescale,
     count: 1, last: 2026-03-01T11:58:20Z, message: "New size: 1; reason: cpu above target"}
  - {namespace: demo, object: {kind: Deployment, name: mail}, reason: ScalingReplicaSet,
     count: 1, last: 2026-03-01T11:58:55Z, message: "Scaled up replica set mail-b7c from 0 to 1"}
  - {namespace: demo, object: {kind: Deployment, name: mail}, reason: ScalingReplicaSet,
     count: 1, last: 2026-03-01T11:59:10Z, message: "Scaled down replica set mail-f4d from 1 to 0"}
  - {namespace: demo, object: {kind: Deployment, name: search}, reason: ScalingReplicaSet,
     count: 1, last: 2026-03-01T11:58:55Z, message: "Scaled up replica set search-b7c from 0 to 1"}

revisions:
  - {namespace: demo, name: web-b7c, number: 4, createdAt: 2026-03-01T11:58:50Z}

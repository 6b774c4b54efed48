# HPAs that cannot compute a count, or that skip the computation.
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
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}
  - &app {name: app, role: app, requestMillicores: 100}
  - &cpu50 {type: Resource, name: cpu, target: {utilization: 50}}

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}

workloads:
  - {name: twin, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=twin}
  - {name: parked, namespace: demo, kind: StatefulSet, replicas: 0, statusReplicas: 0, selector: app=parked}
  - {name: keda, namespace: demo, kind: StatefulSet, replicas: 0, statusReplicas: 0, selector: app=keda}
  - {name: too-few, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=too-few}
  - {name: too-many, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=too-many}
  - {name: unsampled, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=unsampled}
  - {name: empty, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=empty}
  - {name: newborn, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=newborn}
  - {name: just-ready, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=just-ready}
  - {name: misnamed, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=misnamed}
  - {name: zero-target, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=zero-target}
  - {name: no-memory-request, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1,
     selector: app=no-memory-request}
  - {name: adapter-down, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=adapter-down}
  - {name: half-blind, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=half-blind}

hpas:
  - {name: orphan, namespace: demo, target: {kind: StatefulSet, name: orphan}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50], targetMissing: true}
  - {name: no-scale, namespace: demo, target: {kind: StatefulSet, name: no-scale}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50],
     status: {ableToScale: {status: "False", reason: FailedGetScale,
       message: "the server could not find the requested resource"}}}
  - {name: no-selector, namespace: demo, target: {kind: StatefulSet, name: no-selector}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [*cpu50],
     status: {currentReplicas: 1, desiredReplicas: 1,
       scalingActive: {status: "False", reason: InvalidSelector, message: "the scale has no selector"}}}
  # Two HPAs on one workload.
  - {name: twin, namespace: demo, target: {kind: StatefulSet, name: twin}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: twin-too, namespace: demo, target: {kind: StatefulSet, name: twin}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  # At zero replicas, by hand and by KEDA.
  - {name: parked, namespace: demo, target: {kind: StatefulSet, name: parked}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50],
     status: {currentReplicas: 0, desiredReplicas: 0,
       scalingActive: {status: "False", reason: ScalingDisabled, message: "the replica count is zero"}}}
  - {name: keda, namespace: demo, target: {kind: StatefulSet, name: keda}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50], manager: {tool: KEDA, source: ScaledObject keda}}
  # Out of range.
  - {name: too-few, namespace: demo, target: {kind: StatefulSet, name: too-few}, minReplicas: 3, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: too-many, namespace: demo, target: {kind: StatefulSet, name: too-many}, minReplicas: 1, maxReplicas: 1,
     metrics: [*cpu50]}
  # No reading, for one cause each.
  - {name: unsampled, namespace: demo, target: {kind: StatefulSet, name: unsampled}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50],
     status: {currentReplicas: 1, desiredReplicas: 1,
       scalingActive: {status: "False", reason: FailedGetResourceMetric, message: "no metrics returned"}}}
  - {name: empty, namespace: demo, target: {kind: StatefulSet, name: empty}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: newborn, namespace: demo, target: {kind: StatefulSet, name: newborn}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: just-ready, namespace: demo, target: {kind: StatefulSet, name: just-ready}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: misnamed, namespace: demo, target: {kind: StatefulSet, name: misnamed}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: ContainerResource, name: cpu, container: web, target: {utilization: 50}}]}
  - {name: zero-target, namespace: demo, target: {kind: StatefulSet, name: zero-target}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 0}}]}
  - {name: no-memory-request, namespace: demo, target: {kind: StatefulSet, name: no-memory-request}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [{type: Resource, name: memory, target: {utilization: 60}}]}
  # One of two metrics fails.
  - {name: adapter-down, namespace: demo, target: {kind: StatefulSet, name: adapter-down}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [*cpu50, {type: External, name: queue_depth, target: {averageMilli: 10000}}],
     status: {currentReplicas: 2, desiredReplicas: 2,
       scalingActive: {status: "False", reason: FailedGetExternalMetric, message: "unable to fetch metrics"}}}
  - {name: half-blind, namespace: demo, target: {kind: StatefulSet, name: half-blind}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50, {type: External, name: queue_depth, target: {averageMilli: 10000},
       reported: {averageMilli: 30000}}],
     status: {currentReplicas: 1, desiredReplicas: 3}}

pods:
  - {name: twin-0, <<: *running, labels: {app: twin}, owner: {kind: StatefulSet, name: twin},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 80_000_000}]}]}
  - {name: too-few-0, <<: *running, labels: {app: too-few}, owner: {kind: StatefulSet, name: too-few},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: too-many-0, <<: *running, labels: {app: too-many}, owner: {kind: StatefulSet, name: too-many},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: too-many-1, <<: *running, labels: {app: too-many}, owner: {kind: StatefulSet, name: too-many},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: unsampled-0, <<: *running, labels: {app: unsampled}, owner: {kind: StatefulSet, name: unsampled},
     containers: [*app]}
  - {name: newborn-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:40Z,
       ready: {status: "True", changed: 2026-03-01T11:59:42Z},
     labels: {app: newborn}, owner: {kind: StatefulSet, name: newborn},
     containers: [*app]}
  - {name: just-ready-0,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:00Z,
       ready: {status: "True", changed: 2026-03-01T11:59:45Z},
     labels: {app: just-ready}, owner: {kind: StatefulSet, name: just-ready},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 40_000_000}]}]}
  - {name: misnamed-0, <<: *running, labels: {app: misnamed}, owner: {kind: StatefulSet, name: misnamed},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: zero-target-0, <<: *running, labels: {app: zero-target}, owner: {kind: StatefulSet, name: zero-target},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: no-memory-request-0, <<: *running, labels: {app: no-memory-request},
     owner: {kind: StatefulSet, name: no-memory-request},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000, memoryBytes: 90_000_000}]}]}
  - {name: adapter-down-0, <<: *running, labels: {app: adapter-down}, owner: {kind: StatefulSet, name: adapter-down},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: adapter-down-1, <<: *running, labels: {app: adapter-down}, owner: {kind: StatefulSet, name: adapter-down},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: half-blind-0, <<: *running, labels: {app: half-blind}, owner: {kind: StatefulSet, name: half-blind},
     containers: [*app]}

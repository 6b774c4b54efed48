# One pod or workload for each finding about pods, and for each reason that a sample can be missing.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: &now 2026-03-01T12:00:00Z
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

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}
  # Full, so that its pods wait.
  - {name: birch, capacityMillicores: 2000, allocatableMillicores: 1900,
     usage: [{<<: *sample, nanocores: 1_950_000_000}]}

pods:
  # Nothing is wrong.
  - {name: calm, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 500,
       cgroup: {startedAt: 2026-03-01T10:00:00Z, periodMicros: 100000,
       counters: [{time: *now, periods: 5000, throttledPeriods: 3}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 40_000_000}]}]}
  # Throttled, and near its limit.
  - {name: brim, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200,
       cgroup: {quotaMicros: 20000, periodMicros: 100000,
       counters: [{time: 2026-03-01T11:59:30Z, usageSeconds: 100, periods: 1000, throttledPeriods: 10,
       throttledSeconds: 1, waitingSeconds: 5},
       {time: *now, usageSeconds: 105.7, periods: 1300, throttledPeriods: 160, throttledSeconds: 8.5,
       waitingSeconds: 5}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  # Throttled too seldom for a warning.
  - {name: ticked, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200,
       cgroup: {startedAt: 2026-03-01T10:00:00Z, periodMicros: 100000,
       counters: [{time: *now, periods: 1000, throttledPeriods: 80}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  - {name: roomy, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 1000}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 30_000_000}]}]}
  # Above one core, with a container that the spec does not list.
  - {name: encoder, <<: *running,
     containers: [{name: setup, role: init, requestMillicores: 50}, {name: app, role: app, requestMillicores: 1500}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 1_800_000_000},
       {name: debugger, nanocores: 5_000_000}]}]}
  # A LimitRange would bring the limit back.
  - {name: defaulted, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200, requestDefaulted: true,
       limitDefaulted: true}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 180_000_000}]}]}
  # Only the pod as a whole has a request and a limit.
  - {name: pooled, <<: *running, podLevel: {requestMillicores: 200, limitMillicores: 300, hasRequests: true},
     cgroup: {startedAt: 2026-03-01T10:00:00Z, periodMicros: 100000,
       counters: [{time: *now, periods: 2000, throttledPeriods: 900}]},
     containers: [{name: app, role: app}, {name: logs, role: app}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 280_000_000}, {name: logs, nanocores: 5_000_000}]}]}
  # Starved: one by measured pressure, one by inference.
  - {name: waiting, namespace: demo, node: birch, phase: Running,
     containers: [{name: app, role: app, requestMillicores: 100,
       cgroup: {quotaMicros: 20000, periodMicros: 100000,
       counters: [{time: 2026-03-01T11:59:30Z, usageSeconds: 100, periods: 1000, throttledPeriods: 10,
       throttledSeconds: 1, waitingSeconds: 5},
       {time: *now, usageSeconds: 104.5, periods: 1000, throttledPeriods: 10, throttledSeconds: 1,
       waitingSeconds: 17}]}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 150_000_000}]}]}
  - {name: crowded, namespace: demo, node: birch, phase: Running,
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 300_000_000}]}]}
  # One hot replica.
  - {name: cache-0, <<: *running, labels: {app: cache}, owner: {kind: StatefulSet, name: cache},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  - {name: cache-1, <<: *running, labels: {app: cache}, owner: {kind: StatefulSet, name: cache},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 25_000_000}]}]}
  - {name: cache-2, <<: *running, labels: {app: cache}, owner: {kind: StatefulSet, name: cache},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 180_000_000}]}]}
  # In-place resizes.
  - {name: resize-deferred, <<: *running, resize: {reason: Deferred, message: "Node did not have enough resource: cpu"},
     containers: [{name: app, role: app, requestMillicores: 400, limitMillicores: 800, allocatedMillicores: 100,
       inForce: {requestMillicores: 100}}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: resize-infeasible, <<: *running, resize: {reason: Infeasible},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  # Slips of the unit.
  - {name: tiny-limit, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 2, limitMillicores: 2}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 2_000_000}]}]}
  - {name: huge-limit, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 500000}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  - {name: mega, namespace: demo, phase: Pending,
     unschedulable: {status: "False", message: "0/5 nodes are available: 5 Insufficient cpu. preemption: no victims"},
     containers: [{name: app, role: app, requestMillicores: 100000000000}]}
  # Refused by the scheduler.
  - {name: too-big, namespace: demo, phase: Pending,
     unschedulable: {status: "False", message: "0/5 nodes are available: 5 Insufficient cpu. preemption: no victims"},
     placement: {terms: [{}]},
     containers: [{name: app, role: app, requestMillicores: 7000}]}
  - {name: fits-now, namespace: demo, phase: Pending,
     unschedulable: {status: "False", message: "0/5 nodes are available: 5 Insufficient cpu. preemption: no victims"},
     containers: [*app]}
  - {name: tainted, namespace: demo, phase: Pending,
     unschedulable: {status: "False", message: "0/2 nodes are available: 2 node(s) had untolerated taint."},
     containers: [*app]}
  # No sample, or only part of one.
  - {name: newborn,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:59:40Z,
       ready: {status: "True", changed: 2026-03-01T11:59:42Z},
     containers: [*app]}
  - {name: crashing, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 100, waiting: CrashLoopBackOff, restarts: 7}]}
  - {name: unscraped, <<: *running,
     containers: [*app]}
  - {name: half-sampled, <<: *running,
     containers: [*app, {name: logs, role: app, requestMillicores: 100}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}

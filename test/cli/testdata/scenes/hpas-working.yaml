# HPAs that compute a count: one for each thing that moves, holds or misleads it.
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
  - {name: growing, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=growing,
     template: {containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 400}]}}
  - {name: shrinking, namespace: demo, kind: StatefulSet, replicas: 3, statusReplicas: 3, selector: app=shrinking}
  - {name: tolerant, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=tolerant}
  - {name: rounding, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=rounding}
  - {name: surging, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=surging}
  - {name: paced, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=paced}
  - {name: patient, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=patient}
  - {name: frozen, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=frozen}
  - {name: damped-up, namespace: demo, kind: StatefulSet, replicas: 3, statusReplicas: 3, selector: app=damped-up}
  - {name: damped-down, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=damped-down}
  - {name: queue, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=queue}
  - {name: no-cpu, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=no-cpu}
  - {name: memory, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=memory}
  - {name: unreachable, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=unreachable}
  - {name: unreachable-app, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1,
     selector: app=unreachable-app}
  - {name: vertical, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=vertical}
  - {name: overwritten, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=overwritten,
     replicasWriters: [kubectl-client-side-apply]}
  - {name: repeating, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=repeating}
  - {name: pinned, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=pinned,
     manifestReplicas: 3}
  - {name: uneven, namespace: demo, kind: StatefulSet, replicas: 3, statusReplicas: 3, selector: app=uneven}

hpas:
  # Moves, as the controller reports.
  - {name: growing, namespace: demo, target: {kind: StatefulSet, name: growing}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 80}}],
     status: {currentReplicas: 2, desiredReplicas: 4}}
  - {name: shrinking, namespace: demo, target: {kind: StatefulSet, name: shrinking}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 12}}],
     behavior: {scaleDown: {windowSeconds: 0}},
     status: {currentReplicas: 3, desiredReplicas: 1}}
  # Within tolerance, and the status does not match.
  - {name: tolerant, namespace: demo, target: {kind: StatefulSet, name: tolerant}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 90}}],
     status: {currentReplicas: 1, desiredReplicas: 2}}
  - {name: rounding, namespace: demo, target: {kind: StatefulSet, name: rounding}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 40}}],
     status: {currentReplicas: 3, desiredReplicas: 2}}
  # Held by the default rate limit, by a policy, by a window, and by a disabled direction.
  - {name: surging, namespace: demo, target: {kind: StatefulSet, name: surging}, minReplicas: 1, maxReplicas: 20,
     metrics: [*cpu50]}
  - {name: paced, namespace: demo, target: {kind: StatefulSet, name: paced}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50],
     behavior: {scaleUp: {select: Min, tolerance: 0.05,
       policies: [{value: 1, periodSeconds: 60}, {percent: true, value: 200, periodSeconds: 60}]}}}
  - {name: patient, namespace: demo, target: {kind: StatefulSet, name: patient}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 90}}],
     behavior: {scaleUp: {windowSeconds: 120}},
     status: {currentReplicas: 1, desiredReplicas: 1, ableToScale: {status: "True", reason: ScaleUpStabilized}}}
  - {name: frozen, namespace: demo, target: {kind: StatefulSet, name: frozen}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50], behavior: {scaleUp: {select: Disabled}, scaleDown: {select: Disabled, windowSeconds: 0}}}
  # Pods that do not count hold it, in each direction.
  - {name: damped-up, namespace: demo, target: {kind: StatefulSet, name: damped-up}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: damped-down, namespace: demo, target: {kind: StatefulSet, name: damped-down}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [*cpu50]}
  # Another metric decides.
  - {name: queue, namespace: demo, target: {kind: StatefulSet, name: queue}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50, {type: External, name: queue_depth, target: {averageMilli: 10000},
       reported: {averageMilli: 20000}}],
     status: {currentReplicas: 2, desiredReplicas: 4}}
  - {name: no-cpu, namespace: demo, target: {kind: StatefulSet, name: no-cpu}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Pods, name: requests, target: {averageMilli: 10000}, reported: {averageMilli: 30000}},
       {type: Object, name: hits, target: {totalMilli: 1000}, reported: {totalMilli: 500}}],
     status: {currentReplicas: 1, desiredReplicas: 3}}
  - {name: memory, namespace: demo, target: {kind: StatefulSet, name: memory}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Resource, name: memory, target: {utilization: 60}}]}
  # The limit is below the threshold, as a percentage and as an amount.
  - {name: unreachable, namespace: demo, target: {kind: StatefulSet, name: unreachable}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 95}}]}
  - {name: unreachable-app, namespace: demo, target: {kind: StatefulSet, name: unreachable-app}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [{type: ContainerResource, name: cpu, container: app, target: {averageMilli: 150}}]}
  # A VPA moves its request.
  - {name: vertical, namespace: demo, target: {kind: StatefulSet, name: vertical}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  # Three signs that something else sets the count.
  - {name: overwritten, namespace: demo, target: {kind: StatefulSet, name: overwritten}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 50}}],
     status: {currentReplicas: 1, desiredReplicas: 3}}
  - {name: repeating, namespace: demo, target: {kind: StatefulSet, name: repeating}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  - {name: pinned, namespace: demo, target: {kind: StatefulSet, name: pinned}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}
  # One hot replica hides in the sum.
  - {name: uneven, namespace: demo, target: {kind: StatefulSet, name: uneven}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}

vpas:
  - {name: vertical, namespace: demo, target: {kind: StatefulSet, name: vertical}, changes: [cpu, memory]}

pods:
  - {name: growing-0, <<: *running, labels: {app: growing}, owner: {kind: StatefulSet, name: growing},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 400}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 80_000_000}]}]}
  - {name: growing-1, <<: *running, labels: {app: growing}, owner: {kind: StatefulSet, name: growing},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 400}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 80_000_000}]}]}
  - {name: shrinking-0, <<: *running, labels: {app: shrinking}, owner: {kind: StatefulSet, name: shrinking},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: shrinking-1, <<: *running, labels: {app: shrinking}, owner: {kind: StatefulSet, name: shrinking},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: shrinking-2, <<: *running, labels: {app: shrinking}, owner: {kind: StatefulSet, name: shrinking},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: tolerant-0, <<: *running, labels: {app: tolerant}, owner: {kind: StatefulSet, name: tolerant},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 53_000_000}]}]}
  - {name: rounding-0, <<: *running, labels: {app: rounding}, owner: {kind: StatefulSet, name: rounding},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 40_000_000}]}]}
  - {name: rounding-1, <<: *running, labels: {app: rounding}, owner: {kind: StatefulSet, name: rounding},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 40_000_000}]}]}
  - {name: surging-0, <<: *running, labels: {app: surging}, owner: {kind: StatefulSet, name: surging},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 400_000_000}]}]}
  - {name: paced-0, <<: *running, labels: {app: paced}, owner: {kind: StatefulSet, name: paced},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 200_000_000}]}]}
  - {name: patient-0, <<: *running, labels: {app: patient}, owner: {kind: StatefulSet, name: patient},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 90_000_000}]}]}
  - {name: frozen-0, <<: *running, labels: {app: frozen}, owner: {kind: StatefulSet, name: frozen},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: frozen-1, <<: *running, labels: {app: frozen}, owner: {kind: StatefulSet, name: frozen},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: damped-up-0, <<: *running, labels: {app: damped-up}, owner: {kind: StatefulSet, name: damped-up},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 80_000_000}]}]}
  - {name: damped-up-1,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:50:00Z,
       ready: {status: "False", changed: 2026-03-01T11:50:00Z},
     labels: {app: damped-up}, owner: {kind: StatefulSet, name: damped-up},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 300_000_000}]}]}
  - {name: damped-up-2, namespace: demo, phase: Pending, labels: {app: damped-up},
     owner: {kind: StatefulSet, name: damped-up},
     containers: [*app]}
  - {name: damped-up-3, <<: *running, labels: {app: damped-up}, owner: {kind: StatefulSet, name: damped-up},
     deleting: true,
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 5_000_000}]}]}
  - {name: damped-up-4, <<: *placed, phase: Failed, labels: {app: damped-up},
     owner: {kind: StatefulSet, name: damped-up},
     containers: [*app]}
  - {name: damped-down-0, <<: *running, labels: {app: damped-down}, owner: {kind: StatefulSet, name: damped-down},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: damped-down-1, <<: *running, labels: {app: damped-down}, owner: {kind: StatefulSet, name: damped-down},
     containers: [*app]}
  - {name: queue-0, <<: *running, labels: {app: queue}, owner: {kind: StatefulSet, name: queue},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  - {name: queue-1, <<: *running, labels: {app: queue}, owner: {kind: StatefulSet, name: queue},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  - {name: no-cpu-0, <<: *running, labels: {app: no-cpu}, owner: {kind: StatefulSet, name: no-cpu},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  - {name: memory-0, <<: *running, labels: {app: memory}, owner: {kind: StatefulSet, name: memory},
     containers: [{name: app, role: app, requestMillicores: 100, memoryRequestBytes: 100_000_000}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000, memoryBytes: 90_000_000}]}]}
  - {name: unreachable-0, <<: *running, labels: {app: unreachable}, owner: {kind: StatefulSet, name: unreachable},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 100}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 60_000_000}]}]}
  - {name: unreachable-app-0, <<: *running, labels: {app: unreachable-app},
     owner: {kind: StatefulSet, name: unreachable-app},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 100}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 60_000_000}]}]}
  - {name: vertical-0, <<: *running, labels: {app: vertical}, owner: {kind: StatefulSet, name: vertical},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: overwritten-0, <<: *running, labels: {app: overwritten}, owner: {kind: StatefulSet, name: overwritten},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: repeating-0, <<: *running, labels: {app: repeating}, owner: {kind: StatefulSet, name: repeating},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: pinned-0, <<: *running, labels: {app: pinned}, owner: {kind: StatefulSet, name: pinned},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 50_000_000}]}]}
  - {name: uneven-0, <<: *running, labels: {app: uneven}, owner: {kind: StatefulSet, name: uneven},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: uneven-1, <<: *running, labels: {app: uneven}, owner: {kind: StatefulSet, name: uneven},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 10_000_000}]}]}
  - {name: uneven-2, <<: *running, labels: {app: uneven}, owner: {kind: StatefulSet, name: uneven},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 130_000_000}]}]}

events:
  - {namespace: demo, object: {kind: HorizontalPodAutoscaler, name: repeating}, reason: SuccessfulRescale,
     count: 5, last: 2026-03-01T11:45:00Z, message: "New size: 3; reason: cpu above target"}

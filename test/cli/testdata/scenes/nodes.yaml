# One node for each finding about nodes, and for each reason that one takes no pod.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging
complete: [{of: pods}, {of: podMetrics}, {of: nodes}, {of: nodeMetrics}]

# The plugin ignores this key.
shorthand:
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}
  - &app {name: app, role: app, requestMillicores: 100}

nodes:
  - {name: saturated, capacityMillicores: 2000, allocatableMillicores: 1900, labels: {pool: busy},
     usage: [{<<: *sample, nanocores: 1_950_000_000}]}
  # Most of its use is in no pod.
  - {name: haunted, capacityMillicores: 2000, allocatableMillicores: 1900, labels: {pool: busy},
     usage: [{<<: *sample, nanocores: 1_900_000_000}]}
  # Requested to the last millicore.
  - {name: booked, capacityMillicores: 2000, allocatableMillicores: 1900,
     usage: [{<<: *sample, nanocores: 200_000_000}]}
  - {name: spare, capacityMillicores: 4000, allocatableMillicores: 3900,
     labels: {pool: calm}, admission: {taints: [{key: gpu, effect: NoSchedule}]},
     usage: [{<<: *sample, nanocores: 400_000_000}]}
  - {name: cordoned, capacityMillicores: 1000, allocatableMillicores: 900,
     labels: {pool: calm}, admission: {cordoned: true},
     usage: [{<<: *sample, nanocores: 50_000_000}]}
  - {name: packed, capacityMillicores: 2000, allocatableMillicores: 1900, admission: {maxPods: 1},
     usage: [{<<: *sample, nanocores: 150_000_000}]}
  - {name: down, capacityMillicores: 2000, allocatableMillicores: 1900, admission: {notReady: true}}

pods:
  - {name: miner, namespace: demo, node: saturated, phase: Running,
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 1_700_000_000}]}]}
  - {name: bystander, namespace: demo, node: haunted, phase: Running,
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 100_000_000}]}]}
  - {name: hoarder, namespace: demo, node: booked, phase: Running,
     containers: [{name: app, role: app, requestMillicores: 1900, limitMillicores: 4000}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 100_000_000}]}]}
  - {name: trainer, namespace: demo, node: spare, phase: Running,
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 200_000_000}]}]}
  - {name: helper, namespace: demo, node: spare, phase: Running,
     containers: [{name: app, role: app}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 20_000_000}]}]}
  - {name: unscraped, namespace: demo, node: spare, phase: Running,
     containers: [*app]}
  - {name: tenant, namespace: demo, node: packed, phase: Running,
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 100_000_000}]}]}

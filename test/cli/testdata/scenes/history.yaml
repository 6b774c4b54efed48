# Twenty minutes from Prometheus, as --since saves them. A reading is [Unix seconds, CPU seconds so far].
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
  - {name: api, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=api}

hpas:
  - {name: api, namespace: demo, target: {kind: StatefulSet, name: api}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50]}

pods:
  # Only app has a limit. It took over from api-0, which is gone.
  - {name: api-1,
     <<: *placed, phase: Running, startedAt: 2026-03-01T11:50:00Z,
       ready: {status: "True", changed: 2026-03-01T11:50:05Z},
     labels: {app: api}, owner: {kind: StatefulSet, name: api},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 500,
       startedAt: 2026-03-01T11:50:00Z}, {name: logs, role: app, requestMillicores: 10}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 30_000_000}, {name: logs, nanocores: 5_000_000}]}]}
  # No limit, and so no alert line.
  - {name: loner, <<: *running,
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 30_000_000}]}]}
  # Stays far below its limit.
  - {name: level, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 500}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 30_000_000}]}]}
  - {name: unrecorded, <<: *running,
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 30_000_000}]}]}

history:
  from: 2026-03-01T11:40:00Z
  to: 2026-03-01T12:00:00Z
  stepSeconds: 60
  subjects:
    - namespace: demo
      kind: StatefulSet
      name: api
      runs:
        - pod: api-0
          container: app
          startedAt: 2026-03-01T11:41:00Z
          readings: [[1772365320, 28.8], [1772365380, 55.8], [1772365440, 61.8], [1772365500, 63.6],
            [1772365560, 65.4], [1772365620, 67.2], [1772365680, 69], [1772365740, 94.2],
            [1772365800, 96]]
        - pod: api-1
          container: app
          startedAt: 2026-03-01T11:50:00Z
          readings: [[1772365860, 29.4], [1772365920, 57.6], [1772365980, 63], [1772366040, 64.8],
            [1772366100, 66.6], [1772366160, 68.4], [1772366220, 70.2], [1772366280, 72],
            [1772366340, 73.8], [1772366400, 75.6]]
        - pod: api-1
          container: logs
          startedAt: 2026-03-01T11:50:00Z
          readings: [[1772365860, 0.3], [1772365920, 0.6], [1772365980, 0.9]]
    - namespace: demo
      kind: Pod
      name: loner
      runs:
        - pod: loner
          container: app
          readings: [[1772365860, 1.8], [1772365920, 25.8], [1772365980, 43.8], [1772366040, 45.6],
            [1772366100, 47.4], [1772366160, 49.2], [1772366220, 51], [1772366280, 53.1],
            [1772366340, 54.9], [1772366400, 56.7]]
    - namespace: demo
      kind: Pod
      name: level
      runs:
        - pod: level
          container: app
          readings: [[1772366160, 201.8], [1772366220, 205.4], [1772366280, 207.8], [1772366340, 209.6],
            [1772366400, 211.4]]

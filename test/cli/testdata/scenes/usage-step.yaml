# The usage triples at 11:45, and a rollout at 11:50 does not bring it down.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging
complete: [{of: pods}, {of: podMetrics}]

workloads:
  - {name: api, namespace: demo, group: apps, kind: Deployment, replicas: 1, statusReplicas: 1, selector: app=api}

pods:
  - {name: api-7f6d5c4b9-x2k4p, namespace: demo, node: alder, phase: Running, startedAt: 2026-03-01T11:50:00Z,
     ready: {status: "True", changed: 2026-03-01T11:50:05Z},
     labels: {app: api, pod-template-hash: 7f6d5c4b9}, owner: {group: apps, kind: ReplicaSet, name: api-7f6d5c4b9},
     containers: [{name: app, role: app, requestMillicores: 250, startedAt: 2026-03-01T11:50:00Z}],
     usage: [{time: 2026-03-01T11:59:50Z, windowSeconds: 15, containers: [{name: app, nanocores: 180_000_000}]}]}

history:
  from: 2026-03-01T11:30:00Z
  to: 2026-03-01T12:00:00Z
  stepSeconds: 60
  subjects:
    - namespace: demo
      group: apps
      kind: Deployment
      name: api
      runs:
        - pod: api-5ddc98fb69-m8q7w
          container: app
          readings: [[1772364600, 500], [1772364660, 503.6], [1772364720, 507.2], [1772364780, 510.8],
            [1772364840, 514.4], [1772364900, 518], [1772364960, 521.6], [1772365020, 525.2], [1772365080, 528.8],
            [1772365140, 532.4], [1772365200, 536], [1772365260, 539.6], [1772365320, 543.2], [1772365380, 546.8],
            [1772365440, 550.4], [1772365500, 554], [1772365560, 564.8], [1772365620, 575.6], [1772365680, 586.4],
            [1772365740, 597.2], [1772365800, 608]]
        - pod: api-7f6d5c4b9-x2k4p
          container: app
          startedAt: 2026-03-01T11:50:00Z
          readings: [[1772365860, 10.8], [1772365920, 21.6], [1772365980, 32.4], [1772366040, 43.2],
            [1772366100, 54], [1772366160, 64.8], [1772366220, 75.6], [1772366280, 86.4], [1772366340, 97.2],
            [1772366400, 108]]

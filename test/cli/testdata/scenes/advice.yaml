# Workloads whose owner or shape changes the advice. Each is near its limit or lacks a request.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: "team's staging"
complete: [{of: pods}, {of: podMetrics}]

# The plugin ignores this key.
shorthand:
  - &running {namespace: demo, node: alder, phase: Running, startedAt: 2026-03-01T10:00:00Z,
      ready: {status: "True", changed: 2026-03-01T10:00:10Z}}
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}
  - &app {name: app, role: app, requestMillicores: 100}
  - &cpu50 {type: Resource, name: cpu, target: {utilization: 50}}

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}

workloads:
  - {name: plain, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=plain,
     template: {containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}]}}
  - {name: helm, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=helm,
     manager: {tool: Helm, source: release tickets},
     template: {containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}]}}
  - {name: argo, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=argo,
     manager: {tool: Argo CD, source: Application tickets},
     template: {containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}]}}
  - {name: guaranteed, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=guaranteed,
     template: {containers: [{name: app, role: app, requestMillicores: 200, limitMillicores: 200}]}}
  - {name: injected, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=injected,
     template: {containers: [*app]}}
  - {name: sidecar, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=sidecar,
     template: {containers: [{name: proxy, role: sidecar}, *app]}}
  - {name: rolling, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=rolling,
     template: {containers: [*app]}}
  - {name: batch, namespace: demo, kind: Job, replicas: 1, statusReplicas: 1, selector: app=batch,
     template: {containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}]}}
  - {name: custom, namespace: demo, kind: Database, replicas: 1, statusReplicas: 1, selector: app=custom,
     group: example.com}
  - {name: helm-hpa, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=helm-hpa,
     template: {containers: [*app]}}
  - {name: requestless, namespace: demo, kind: StatefulSet, replicas: 1, statusReplicas: 1, selector: app=requestless,
     template: {containers: [{name: app, role: app}, {name: logs, role: app}]}}

hpas:
  # At its maximum, and the HPA itself belongs to Helm.
  - {name: helm-hpa, namespace: demo, target: {kind: StatefulSet, name: helm-hpa}, minReplicas: 1, maxReplicas: 2,
     metrics: [*cpu50], manager: {tool: Helm}}
  # Two containers need a request, in one patch.
  - {name: requestless, namespace: demo, target: {kind: StatefulSet, name: requestless}, minReplicas: 1,
       maxReplicas: 10,
     metrics: [*cpu50]}

pods:
  # Gets a command to raise the limit, and a patch to remove it.
  - {name: plain-0, <<: *running, labels: {app: plain}, owner: {kind: StatefulSet, name: plain},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  # Helm undoes a change only at its next run.
  - {name: helm-0, <<: *running, labels: {app: helm}, owner: {kind: StatefulSet, name: helm},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  # Argo CD undoes it at once.
  - {name: argo-0, <<: *running, labels: {app: argo}, owner: {kind: StatefulSet, name: argo},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  # The request has to be pinned when the limit moves.
  - {name: guaranteed-0, <<: *running, labels: {app: guaranteed}, owner: {kind: StatefulSet, name: guaranteed},
     containers: [{name: app, role: app, requestMillicores: 200, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  # The template lacks the proxy.
  - {name: injected-0, <<: *running, labels: {app: injected}, owner: {kind: StatefulSet, name: injected},
     containers: [*app, {name: proxy, role: app}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 40_000_000}, {name: proxy, nanocores: 25_000_000}]}]}
  # A sidecar needs a patch of initContainers.
  - {name: sidecar-0, <<: *running, labels: {app: sidecar}, owner: {kind: StatefulSet, name: sidecar},
     containers: [{name: proxy, role: sidecar}, *app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 40_000_000}, {name: proxy, nanocores: 25_000_000}]}]}
  # The template already has the request.
  - {name: rolling-0, <<: *running, labels: {app: rolling}, owner: {kind: StatefulSet, name: rolling},
     containers: [{name: app, role: app}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  # A change to a Job does not roll out.
  - {name: batch-0, <<: *running, labels: {app: batch}, owner: {kind: Job, name: batch},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  # Its workload is not in the snapshot.
  - {name: unread-0, <<: *running, labels: {app: unread}, owner: {kind: StatefulSet, name: unread},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  # Its workload has no template.
  - {name: custom-0, <<: *running, labels: {app: custom}, owner: {group: example.com, kind: Database, name: custom},
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  - {name: bare, <<: *running,
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  - {name: static-alder, <<: *running, static: true,
     containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 200}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 190_000_000}]}]}
  - {name: helm-hpa-0, <<: *running, labels: {app: helm-hpa}, owner: {kind: StatefulSet, name: helm-hpa},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 90_000_000}]}]}
  - {name: helm-hpa-1, <<: *running, labels: {app: helm-hpa}, owner: {kind: StatefulSet, name: helm-hpa},
     containers: [*app],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 90_000_000}]}]}
  - {name: requestless-0, <<: *running, labels: {app: requestless}, owner: {kind: StatefulSet, name: requestless},
     containers: [{name: app, role: app}, {name: logs, role: app}],
     usage: [{<<: *sample, containers: [{name: app, nanocores: 40_000_000}, {name: logs, nanocores: 300_000_000}]}]}

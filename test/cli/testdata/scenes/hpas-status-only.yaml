# HPAs without their pods, so that all that is known is what the controller wrote.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging

# The plugin ignores this key.
shorthand:
  - &cpu50 {type: Resource, name: cpu, target: {utilization: 50}}

workloads:
  - {name: capped, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=capped,
     template: {containers: [{name: app, role: app, requestMillicores: 100, limitMillicores: 400}]}}
  - {name: rising, namespace: demo, kind: StatefulSet, replicas: 2, statusReplicas: 2, selector: app=rising}
  - {name: idle, namespace: demo, kind: StatefulSet, replicas: 4, statusReplicas: 4, selector: app=idle}

hpas:
  - {name: capped, namespace: demo, target: {kind: StatefulSet, name: capped}, minReplicas: 1, maxReplicas: 2,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 90}}],
     status: {currentReplicas: 2, desiredReplicas: 2}}
  - {name: rising, namespace: demo, target: {kind: StatefulSet, name: rising}, minReplicas: 1, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 80}}],
     behavior: {scaleUp: {windowSeconds: 60}},
     status: {currentReplicas: 2, desiredReplicas: 4}}
  - {name: idle, namespace: demo, target: {kind: StatefulSet, name: idle}, minReplicas: 2, maxReplicas: 10,
     metrics: [{type: Resource, name: cpu, target: {utilization: 50}, reported: {utilization: 5}}],
     status: {currentReplicas: 4, desiredReplicas: 2}}
  # Only the message names the container.
  - {name: blind, namespace: demo, target: {kind: StatefulSet, name: blind}, minReplicas: 1, maxReplicas: 10,
     metrics: [*cpu50],
     status: {currentReplicas: 1, desiredReplicas: 1,
       scalingActive: {status: "False", reason: FailedGetResourceMetric,
       message: "missing request for cpu in container logs of Pod blind-0"}}}

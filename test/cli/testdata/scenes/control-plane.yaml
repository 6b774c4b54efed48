# A control plane with every finding about one.
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
serverVersion: v1.34.1
context: staging
complete: [{of: pods}, {of: podMetrics}]

# The plugin ignores this key.
shorthand:
  - &sample {time: 2026-03-01T11:59:50Z, windowSeconds: 15}

nodes:
  - {name: alder, capacityMillicores: 8000, allocatableMillicores: 7900,
     usage: [{<<: *sample, nanocores: 2_000_000_000}]}

pods:
  - {name: kube-apiserver-alder, namespace: kube-system, node: alder, phase: Running, static: true,
     containers: [{name: kube-apiserver, role: app, requestMillicores: 250, limitMillicores: 2000}],
     usage: [{<<: *sample, containers: [{name: kube-apiserver, nanocores: 1_400_000_000}]}]}
  - {name: etcd-alder, namespace: kube-system, node: alder, phase: Running, static: true,
     containers: [{name: etcd, role: app, requestMillicores: 100}]}
  - {name: kube-controller-manager-alder, namespace: kube-system, node: alder, phase: Running, static: true,
     containers: [{name: kube-controller-manager, role: app, requestMillicores: 200},
       {name: proxy, role: app, requestMillicores: 10}],
     usage: [{<<: *sample, containers: [{name: kube-controller-manager, nanocores: 600_000_000},
       {name: proxy, nanocores: 1_000_000}]}]}

controlPlane:
  processes:
    - component: kube-apiserver
      pod: {namespace: kube-system, name: kube-apiserver-alder}
      windowSeconds: 10
      cpuSeconds: 15
      scrapeSeconds: 0.1
      goroutines: 4100
      threads: 24
      openFiles: 900
      maxFiles: 1024
      calls:
        - {verb: GET, resource: leases, requests: 40, bytes: 20000, seconds: 0.1}
        - {verb: LIST, resource: pods, requests: 300, errors: 12, bytes: 900_000_000, seconds: 21}
      flows:
        - {name: probes, requests: 10, seconds: 0.01}
        - {name: service-accounts, requests: 300, rejected: 12, seconds: 21}
      dumps: 40
      # Only the first is blamed: the second is the cluster's own, and the third is seldom seen.
      clients:
        - {user: "system:serviceaccount:demo:poller", hits: 31, call: LIST pods}
        - {user: "system:kube-controller-manager", hits: 20, call: PUT leases}
        - {user: robin, hits: 2, call: GET nodes}
    - component: kube-controller-manager
      pod: {namespace: kube-system, name: kube-controller-manager-alder}
      windowSeconds: 10
      cpuSeconds: 6
      leader: true
      rateLimitedSeconds: 4
      # A hot loop, a backlog, a stuck worker, and retries that are normal.
      queues:
        - {name: replicaset, adds: 90, retries: 40, done: 90, workSeconds: 7, taken: 90, waitSeconds: 1}
        - {name: endpoint, depthBefore: 30, depth: 45, adds: 20, done: 5, workSeconds: 1, taken: 5, waitSeconds: 60}
        - {name: namespace, depth: 1, unfinishedSeconds: 400, longestSeconds: 380}
        - {name: horizontalpodautoscaler, adds: 20, retries: 20, done: 20, workSeconds: 0.2}
      zones:
        - {name: north, nodes: 5, unhealthy: 2, evictions: 14}
        - {name: south, nodes: 4, unhealthy: 0}
    # A standby whose pod is unknown.
    - {component: kube-scheduler, windowSeconds: 10, cpuSeconds: 0.02, leader: false, rateLimiterUse: 0.1}

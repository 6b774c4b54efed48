# These manifests change workloads of the demo in several ways.
apiVersion: apps/v1
kind: Deployment
metadata: {name: steady, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: steady}}
  template:
    metadata: {labels: {app: steady}}
    spec:
      containers:
        - {name: app, image: app, resources: {requests: {cpu: 100m}, limits: {cpu: 500m}}}
        - {name: tracer, image: tracer}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers:
        - {name: app, image: app, resources: {requests: {cpu: 50m}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: bursty, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: bursty}}
  template:
    metadata: {labels: {app: bursty}}
    spec:
      containers:
        - {name: app, image: app2, resources: {requests: {cpu: 50m}, limits: {cpu: 100m}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mailer, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: mailer}}
  template:
    metadata: {labels: {app: mailer}}
    spec:
      containers:
        - {name: app, image: app, resources: {requests: {cpu: 250m}}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: team, namespace: shop}
spec: {hard: {pods: 60}}

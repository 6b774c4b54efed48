apiVersion: apps/v1
kind: Deployment
metadata: {name: slow-start, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: slow-start}}
  template:
    metadata: {labels: {app: slow-start}}
    spec:
      containers:
        - {name: app, image: app, resources: {requests: {cpu: 10m}, limits: {cpu: 20m}}}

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
        - name: app
          image: lab.test/burn:1
          resources:
            requests:
              cpu: 10m # This was 100m.
            limits:
              cpu: 500m

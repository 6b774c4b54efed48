# Calm at 10m. After SIGUSR1 it wants 250m, which its limit does not allow.
apiVersion: apps/v1
kind: Deployment
metadata: {name: surge, namespace: shop}
spec:
  selector: {matchLabels: {app: surge}}
  template:
    metadata: {labels: {app: surge}}
    spec:
      containers:
        - name: app
          image: lab.test/burn:1
          args: [--startup=1h, --startup-millicores=10, --millicores=250, --period=100ms]
          resources: {requests: {cpu: 20m}, limits: {cpu: 100m}}

# A scheduler for shop.yaml, as kubeadm runs it.
apiVersion: v1
kind: Pod
metadata: {name: kube-scheduler-worker-1, namespace: kube-system, labels: {component: kube-scheduler}}
spec:
  nodeName: worker-1
  containers:
    - name: kube-scheduler
      command: [kube-scheduler, --secure-port=10999]
      resources: {requests: {cpu: 100m}}
status: {phase: Running}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: kube-scheduler-worker-1, namespace: kube-system, labels: {component: kube-scheduler}}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
containers: [{name: kube-scheduler, usage: {cpu: 20m, memory: 10Mi}}]

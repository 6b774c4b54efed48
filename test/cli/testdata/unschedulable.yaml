# A pod for shop.yaml that fits on no node.
apiVersion: v1
kind: Pod
metadata: {name: big, namespace: shop}
spec:
  containers: [{name: app, resources: {requests: {cpu: 3500m}}}]
status:
  phase: Pending
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: 1 Insufficient cpu}]

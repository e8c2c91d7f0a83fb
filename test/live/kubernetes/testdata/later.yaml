# What is created while the collector is down. One pod takes the name of another that was deleted.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: cpu-3, labels: {pool: spot}}
    status: {capacity: {cpu: 4, memory: 8Gi, pods: 110}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: evicted, namespace: team-b}
    spec:
      nodeSelector: {pool: spot}
      containers: [{name: main, image: none, resources: {requests: {cpu: 1, memory: 1Gi}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: train-1, namespace: team-b}
    spec:
      nodeSelector: {pool: gpu}
      containers: [{name: main, image: none, resources: {limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 4}}}]

# What exists when the collector first runs.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-a}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: team-b}}
  - apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: sandbox}
    handler: sandbox
    overhead: {podFixed: {cpu: 250m, memory: 120Mi}}
  - apiVersion: v1
    kind: Node
    metadata: {name: cpu-1, labels: {pool: general}}
    status: {capacity: {cpu: 8, memory: 16Gi, pods: 110}, allocatable: {cpu: 7800m, memory: 15Gi, pods: 110}}
  - apiVersion: v1
    kind: Node
    metadata: {name: cpu-2, labels: {pool: spot}}
    status: {capacity: {cpu: 2, memory: 4Gi, pods: 110}}
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-1, labels: {pool: gpu}}
    status: {capacity: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 4, pods: 110}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-6d4cf56db6-x7k2p
      namespace: team-a
      labels: {team: shop, pod-template-hash: 6d4cf56db6}
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4cf56db6, uid: web, controller: true}]
    spec:
      nodeSelector: {pool: general}
      containers: [{name: main, image: none, resources: {requests: {cpu: 500m, memory: 256Mi}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: mesh, namespace: team-a}
    spec:
      nodeSelector: {pool: general}
      initContainers:
        - {name: proxy, image: none, restartPolicy: Always, resources: {requests: {cpu: 100m, memory: 64Mi}}}
        - {name: migrate, image: none, resources: {requests: {cpu: 1, memory: 32Mi}}}
      containers: [{name: main, image: none, resources: {requests: {cpu: 200m, memory: 512Mi}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: sandboxed, namespace: team-a}
    spec:
      nodeSelector: {pool: general}
      runtimeClassName: sandbox
      containers: [{name: main, image: none, resources: {requests: {cpu: 100m, memory: 100M}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: evicted, namespace: team-b}
    spec:
      nodeSelector: {pool: spot}
      containers: [{name: main, image: none, resources: {requests: {cpu: 1, memory: 1Gi}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: train-0
      namespace: team-b
      ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, uid: train, controller: true}]
    spec:
      nodeSelector: {pool: gpu}
      restartPolicy: Never
      containers: [{name: main, image: none, resources: {limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 3}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: waiting, namespace: team-b}
    spec:
      nodeSelector: {pool: gpu}
      containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]

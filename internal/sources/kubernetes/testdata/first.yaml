apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T12:25:08Z"
    labels:
      pool: general
    name: cpu-1
    resourceVersion: "215"
    uid: a852c28c-5eb1-4f2e-b278-1c637843167f
  spec: {}
  status:
    allocatable:
      cpu: 7800m
      memory: 15Gi
      pods: "110"
    capacity:
      cpu: "8"
      memory: 16Gi
      pods: "110"
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T12:25:09Z"
    labels:
      pool: spot
    name: cpu-2
    resourceVersion: "216"
    uid: 2ec3eb3b-4458-4d51-8c95-5e17f43386c2
  spec: {}
  status:
    allocatable:
      cpu: "2"
      memory: 4Gi
      pods: "110"
    capacity:
      cpu: "2"
      memory: 4Gi
      pods: "110"
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-25T12:25:09Z"
    labels:
      pool: gpu
    name: gpu-1
    resourceVersion: "217"
    uid: c3d5ceea-47d5-46e8-a869-88cbdd577084
  spec: {}
  status:
    allocatable:
      cpu: "16"
      memory: 64Gi
      nvidia.com/gpu: "4"
      pods: "110"
    capacity:
      cpu: "16"
      memory: 64Gi
      nvidia.com/gpu: "4"
      pods: "110"
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: ""
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:25:09Z"
    generation: 1
    name: mesh
    namespace: team-a
    resourceVersion: "223"
    uid: 6e8b3a4c-9760-47fd-9884-ef9574901378
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: main
      resources:
        requests:
          cpu: 200m
          memory: 512Mi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    initContainers:
    - image: none
      imagePullPolicy: Always
      name: proxy
      resources:
        requests:
          cpu: 100m
          memory: 64Mi
      restartPolicy: Always
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    - image: none
      imagePullPolicy: Always
      name: migrate
      resources:
        requests:
          cpu: "1"
          memory: 32Mi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    nodeName: cpu-1
    nodeSelector:
      pool: general
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T12:25:09Z"
      status: "True"
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:25:09Z"
    generation: 1
    name: sandboxed
    namespace: team-a
    resourceVersion: "224"
    uid: 90566188-cd66-482c-bcfb-dce405626590
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: main
      resources:
        requests:
          cpu: 100m
          memory: 100M
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: cpu-1
    nodeSelector:
      pool: general
    overhead:
      cpu: 250m
      memory: 120Mi
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    runtimeClassName: sandbox
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T12:25:09Z"
      status: "True"
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:25:09Z"
    generation: 1
    labels:
      pod-template-hash: 6d4cf56db6
      team: shop
    name: web-6d4cf56db6-x7k2p
    namespace: team-a
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-6d4cf56db6
      uid: web
    resourceVersion: "220"
    uid: 8d2bfb58-3cc6-4b37-9165-b07b989cb269
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: main
      resources:
        requests:
          cpu: 500m
          memory: 256Mi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: cpu-1
    nodeSelector:
      pool: general
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T12:25:09Z"
      status: "True"
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:25:09Z"
    generation: 1
    name: evicted
    namespace: team-b
    resourceVersion: "229"
    uid: 9a482032-a375-4a08-a73e-f154be01ee8d
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: main
      resources:
        requests:
          cpu: "1"
          memory: 1Gi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: cpu-2
    nodeSelector:
      pool: spot
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T12:25:10Z"
      status: "True"
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:25:10Z"
    generation: 1
    name: train-0
    namespace: team-b
    ownerReferences:
    - apiVersion: batch/v1
      controller: true
      kind: Job
      name: train
      uid: train
    resourceVersion: "233"
    uid: f7f119f3-d53c-40fe-98c3-d74fa4d5f183
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: main
      resources:
        limits:
          cpu: "4"
          memory: 16Gi
          nvidia.com/gpu: "3"
        requests:
          cpu: "4"
          memory: 16Gi
          nvidia.com/gpu: "3"
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: gpu-1
    nodeSelector:
      pool: gpu
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Never
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T12:25:10Z"
      status: "True"
      type: PodScheduled
    phase: Pending
    qosClass: Guaranteed
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T12:25:10Z"
    generation: 1
    name: waiting
    namespace: team-b
    resourceVersion: "235"
    uid: 868095ad-d9e8-48fa-9a2c-d30a13fc0a75
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: main
      resources:
        limits:
          nvidia.com/gpu: "8"
        requests:
          nvidia.com/gpu: "8"
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeSelector:
      pool: gpu
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-25T12:25:10Z"
      message: '0/3 nodes are available: 1 Insufficient nvidia.com/gpu, 2 node(s)
        didn''t match Pod''s node affinity/selector. no new claims to deallocate,
        preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.'
      observedGeneration: 1
      reason: Unschedulable
      status: "False"
      type: PodScheduled
    phase: Pending
    qosClass: BestEffort
kind: List
metadata:
  resourceVersion: ""

# All that `allocledger collect kubernetes` needs: to list and watch nodes and pods.
apiVersion: v1
kind: Namespace
metadata:
  name: allocledger
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: allocledger-collector
  namespace: allocledger
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allocledger-collector
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allocledger-collector
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: allocledger-collector
subjects:
  - kind: ServiceAccount
    name: allocledger-collector
    namespace: allocledger

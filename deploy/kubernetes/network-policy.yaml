# Nothing may come in but what follows. Traffic going out is open, since only you know where S3 is.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed}
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: gateway}
  ingress:
    - ports: [{port: 8000}, {port: 50051}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: host}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: host}
  ingress:
    - ports: [{port: 50051}]
      from:
        - podSelector:
            matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [gateway]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: cache}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: cache}
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector:
            matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [gateway]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: queue}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: queue}
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector:
            matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [gateway, worker]}]

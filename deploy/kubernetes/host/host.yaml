# One service. Each folder in ../parts names and labels a copy.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: host
  labels: {app.kubernetes.io/name: shapewise}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: host}
  template:
    metadata:
      labels: {app.kubernetes.io/component: host}
    spec:
      containers:
        - name: shapewise
          command: [shapewise, host, $(PART), --listen, "0.0.0.0:50051"]
          env:
            - name: PART
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['shapewise/part']"}}
          ports: [{name: grpc, containerPort: 50051}]
          resources:
            requests: {cpu: 1, memory: 512Mi}
            limits: {memory: 4Gi}
          startupProbe: {grpc: {port: 50051}, periodSeconds: 2, failureThreshold: 300}
          readinessProbe: {grpc: {port: 50051}, timeoutSeconds: 10}
          livenessProbe: {grpc: {port: 50051}, timeoutSeconds: 10, failureThreshold: 6}
---
# Headless, so that the gateway sees each replica and balances calls rather than connections.
apiVersion: v1
kind: Service
metadata: {name: host}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: host}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: host}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: host}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}

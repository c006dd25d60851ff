# One queue's workers. One that is stopped hands its jobs back, and training resumes from a checkpoint.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  labels: {app.kubernetes.io/name: shapewise}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: shapewise
          command: [shapewise, worker, --queue, $(PART)]
          env:
            - name: PART
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['shapewise/part']"}}
          resources:
            requests: {cpu: 2, memory: 2Gi}
            limits: {memory: 8Gi}
          livenessProbe:
            exec: {command: [sh, -c, shapewise health "$PART"]}
            periodSeconds: 30
            timeoutSeconds: 15
            failureThreshold: 10
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}

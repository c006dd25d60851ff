apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: {app.kubernetes.io/name: shapewise}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/component: gateway}
    spec:
      containers:
        - name: shapewise
          command: [shapewise, gateway, --host, 0.0.0.0]
          env:
            - {name: SHAPEWISE_TLS_CERTIFICATE, value: /tls/tls.crt}
            - {name: SHAPEWISE_TLS_KEY, value: /tls/tls.key}
          ports:
            - {name: https, containerPort: 8000}
            - {name: grpc, containerPort: 50051}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 3Gi}
          # Not /readyz: one service that is down would take every gateway out of use.
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            initialDelaySeconds: 15
            timeoutSeconds: 10
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
      volumes:
        - {name: tls, secret: {secretName: shapewise-tls}}
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  selector: {app.kubernetes.io/component: gateway}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gateway}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}

# Two instances, because eviction on a shared one would delete queued jobs.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: cache}
  template:
    metadata:
      labels: {app.kubernetes.io/component: cache}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:8
          command: [redis-server, --requirepass, $(REDISCLI_AUTH), --save, ""]
          args: [--maxmemory, 512mb, --maxmemory-policy, allkeys-lru]
          env:
            - name: REDISCLI_AUTH
              valueFrom: {secretKeyRef: {name: shapewise, key: REDIS_PASSWORD}}
          ports: [{name: redis, containerPort: 6379}]
          resources:
            requests: {cpu: 250m, memory: 640Mi}
            limits: {memory: 1Gi}
          readinessProbe: {exec: {command: [redis-cli, -e, ping]}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {tcpSocket: {port: redis}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata: {name: cache}
spec:
  selector: {app.kubernetes.io/component: cache}
  ports: [{name: redis, port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: queue}
spec:
  serviceName: queue
  selector:
    matchLabels: {app.kubernetes.io/component: queue}
  template:
    metadata:
      labels: {app.kubernetes.io/component: queue}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:8
          command: [redis-server, --requirepass, $(REDISCLI_AUTH), --save, ""]
          args: [--dir, /data, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
          env:
            - name: REDISCLI_AUTH
              valueFrom: {secretKeyRef: {name: shapewise, key: REDIS_PASSWORD}}
          ports: [{name: redis, containerPort: 6379}]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          readinessProbe: {exec: {command: [redis-cli, -e, ping]}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {tcpSocket: {port: redis}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 4Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: queue}
spec:
  selector: {app.kubernetes.io/component: queue}
  ports: [{name: redis, port: 6379}]

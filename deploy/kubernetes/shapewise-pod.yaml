# What the gateway, the service hosts and the workers have in common.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      # The image's kernels, in a place where those of training can be added.
      initContainers:
        - name: kernels
          image: shapewise
          command: [cp, -r, /kernels/., /writable]
          volumeMounts: [{name: kernels, mountPath: /writable}]
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: shapewise
          image: shapewise
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: shapewise}
          env:
            # These two make the pod wait, with a message, until the secret has them.
            - name: SHAPEWISE_STORE_URL
              valueFrom: {secretKeyRef: {name: shapewise, key: SHAPEWISE_STORE_URL}}
            - name: SHAPEWISE_API_KEYS
              valueFrom: {secretKeyRef: {name: shapewise, key: SHAPEWISE_API_KEYS}}
            - {name: SHAPEWISE_CACHE_URL, value: "redis://:$(REDIS_PASSWORD)@cache:6379"}
            - {name: SHAPEWISE_QUEUE_URL, value: "redis://:$(REDIS_PASSWORD)@queue:6379"}
            # A container sees all of its node's cores.
            - name: SHAPEWISE_THREADS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
            - name: SHAPEWISE_CONCURRENCY
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          volumeMounts:
            - {name: kernels, mountPath: /kernels}
            - {name: scratch, mountPath: /tmp}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - {name: kernels, emptyDir: {}}
        - {name: scratch, emptyDir: {}}

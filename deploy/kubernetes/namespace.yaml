apiVersion: v1
kind: Namespace
metadata:
  name: shapewise
  labels:
    pod-security.kubernetes.io/enforce: restricted

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../host]
namePrefix: detection-
labels: [{pairs: {shapewise/part: detection}, includeSelectors: true}]

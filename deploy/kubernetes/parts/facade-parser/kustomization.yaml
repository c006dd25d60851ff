apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../host]
namePrefix: facade-parser-
labels: [{pairs: {shapewise/part: facade-parser}, includeSelectors: true}]

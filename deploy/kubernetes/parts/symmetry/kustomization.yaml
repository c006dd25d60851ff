apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../host]
namePrefix: symmetry-
labels: [{pairs: {shapewise/part: symmetry}, includeSelectors: true}]

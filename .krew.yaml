# The template of the krew manifest. krew-release-bot fills it in for a release, and hack/krew for "make krew-install".
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: cpuwhy
spec:
  version: {{ .TagName }}
  homepage: https://github.com/cpuwhy/kubectl-cpuwhy
  shortDescription: Explain CPU percentages and HPA decisions
  description: |
    Shows a workload's CPU usage against its request, its limit, its HPA's
    target, one core and the node. Replays the HPA's decision step by step, and
    says what to do. It also explains nodes, the control plane, and pasted output
    of top and kubectl, and predicts what a change of manifests would do.
    It changes nothing and installs nothing in the cluster. Only with
    --processes does it run anything in a container: a fixed script that reads
    which processes use the CPU, as "kubectl exec" would run it.
  caveats: |
    Live CPU figures need metrics-server. To try it without a cluster:
      kubectl cpuwhy --demo checkout

    For tab completion (kubectl 1.26 or later), add one link:
      ln -sf kubectl-cpuwhy "${KREW_ROOT:-$HOME/.krew}/bin/kubectl_complete-cpuwhy"
  platforms:
  - selector:
      matchLabels:
        os: linux
        arch: amd64
    {{ addURIAndSha "https://github.com/cpuwhy/kubectl-cpuwhy/releases/download/{{ .TagName }}/kubectl-cpuwhy_{{ .TagName }}_linux_amd64.tar.gz" .TagName | indent 4 }}
    bin: kubectl-cpuwhy
  - selector:
      matchLabels:
        os: linux
        arch: arm64
    {{ addURIAndSha "https://github.com/cpuwhy/kubectl-cpuwhy/releases/download/{{ .TagName }}/kubectl-cpuwhy_{{ .TagName }}_linux_arm64.tar.gz" .TagName | indent 4 }}
    bin: kubectl-cpuwhy
  - selector:
      matchLabels:
        os: darwin
        arch: amd64
    {{ addURIAndSha "https://github.com/cpuwhy/kubectl-cpuwhy/releases/download/{{ .TagName }}/kubectl-cpuwhy_{{ .TagName }}_darwin_amd64.tar.gz" .TagName | indent 4 }}
    bin: kubectl-cpuwhy
  - selector:
      matchLabels:
        os: darwin
        arch: arm64
    {{ addURIAndSha "https://github.com/cpuwhy/kubectl-cpuwhy/releases/download/{{ .TagName }}/kubectl-cpuwhy_{{ .TagName }}_darwin_arm64.tar.gz" .TagName | indent 4 }}
    bin: kubectl-cpuwhy
  - selector:
      matchLabels:
        os: windows
        arch: amd64
    {{ addURIAndSha "https://github.com/cpuwhy/kubectl-cpuwhy/releases/download/{{ .TagName }}/kubectl-cpuwhy_{{ .TagName }}_windows_amd64.zip" .TagName | indent 4 }}
    bin: kubectl-cpuwhy.exe
  - selector:
      matchLabels:
        os: windows
        arch: arm64
    {{ addURIAndSha "https://github.com/cpuwhy/kubectl-cpuwhy/releases/download/{{ .TagName }}/kubectl-cpuwhy_{{ .TagName }}_windows_arm64.zip" .TagName | indent 4 }}
    bin: kubectl-cpuwhy.exe

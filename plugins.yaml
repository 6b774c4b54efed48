# A k9s plugin file: Shift-Y explains the CPU of the selected row, and Shift-B shows its busy processes.
# docs/install.md says where to put it.
#
# Names reach the shell only as arguments, never as part of its script. $KUBECONFIG goes through the
# environment because it may be a list, which --kubeconfig does not take; an empty one is dropped.
# The pager starts only once the answer is complete, so that progress and errors show on the terminal until then.
# The script uses no named variable, because k9s would substitute it as one of its own.
plugins:
  cpuwhy-pod:
    shortCut: Shift-Y
    description: CPU why
    scopes: [pods]
    command: sh
    background: false
    args:
      - -c
      - &page >-
        case "$*" in "KUBECONFIG= "*) shift;; esac;
        set -- "$(env "$@" --color=always)";
        if [ -n "$*" ];
        then printf '%s\n' "$*" | LESS= less -R;
        else printf 'Press Enter to go back.'; read -r _ || true;
        fi
      - sh
      - KUBECONFIG=$KUBECONFIG
      - kubectl
      - cpuwhy
      - pod
      - $NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  cpuwhy-container:
    shortCut: Shift-Y
    description: CPU why
    scopes: [containers]
    command: sh
    background: false
    args:
      - -c
      - *page
      - sh
      - KUBECONFIG=$KUBECONFIG
      - kubectl
      - cpuwhy
      - pod
      - $POD
      - --container=$NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  cpuwhy-workload:
    shortCut: Shift-Y
    description: CPU why
    scopes: [deployments, statefulsets, daemonsets, replicasets, replicationcontrollers, jobs, cronjobs]
    command: sh
    background: false
    args:
      - -c
      - *page
      - sh
      - KUBECONFIG=$KUBECONFIG
      - kubectl
      - cpuwhy
      - pod
      - $RESOURCE_NAME/$NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  cpuwhy-hpa:
    shortCut: Shift-Y
    description: CPU why
    scopes: [horizontalpodautoscalers]
    command: sh
    background: false
    args:
      - -c
      - *page
      - sh
      - KUBECONFIG=$KUBECONFIG
      - kubectl
      - cpuwhy
      - hpa
      - $NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  cpuwhy-node:
    shortCut: Shift-Y
    description: CPU why
    scopes: [nodes]
    command: sh
    background: false
    args:
      - -c
      - *page
      - sh
      - KUBECONFIG=$KUBECONFIG
      - kubectl
      - cpuwhy
      - node
      - $NAME
      - --context=$CONTEXT
  # These run a script in a container, so they are marked as dangerous, and k9s turns them off in read-only mode.
  cpuwhy-pod-processes:
    shortCut: Shift-B
    description: Busy processes
    scopes: [pods]
    dangerous: true
    command: sh
    background: false
    args:
      - -c
      - *page
      - sh
      - KUBECONFIG=$KUBECONFIG
      - kubectl
      - cpuwhy
      - pod
      - $NAME
      - --processes
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  cpuwhy-container-processes:
    shortCut: Shift-B
    description: Busy processes
    scopes: [containers]
    dangerous: true
    command: sh
    background: false
    args:
      - -c
      - *page
      - sh
      - KUBECONFIG=$KUBECONFIG
      - kubectl
      - cpuwhy
      - pod
      - $POD
      - --container=$NAME
      - --processes
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
  cpuwhy-workload-processes:
    shortCut: Shift-B
    description: Busy processes
    scopes: [deployments, statefulsets, daemonsets, replicasets, replicationcontrollers, jobs, cronjobs]
    dangerous: true
    command: sh
    background: false
    args:
      - -c
      - *page
      - sh
      - KUBECONFIG=$KUBECONFIG
      - kubectl
      - cpuwhy
      - pod
      - $RESOURCE_NAME/$NAME
      - --processes
      - --namespace=$NAMESPACE
      - --context=$CONTEXT

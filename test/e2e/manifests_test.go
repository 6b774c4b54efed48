//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// From the manifests alone, the plugin must predict whether the HPA controller can scale the target.
func TestTargetsThatCanAndCannotBeScaled(t *testing.T) {
	t.Parallel()
	deployment := web(0, podWith(idleContainer))
	for kind, scales := range map[string]bool{"deployment": true, "DEPLOYMENT": false, "DaemonSet": false} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			workload := deployment
			hpa := strings.Replace(webHPA(2, 50), "Deployment", kind, 1)
			if kind == "DaemonSet" {
				workload = strings.NewReplacer("Deployment", kind, "replicas: 0,", "",
					"containers:", "nodeSelector: {pool: none}, containers:").Replace(deployment)
			}
			before := plugintest.JSON[report](t, plugin.WithStdin("---\n"+workload+"\n---\n"+hpa), "hpa", "-f-")
			if hasTarget := before.Finding("hpa-no-target") == nil; hasTarget != scales {
				t.Errorf("from the manifests: %+v", before.Findings)
			}
			namespace := newNamespace(t, "target", workload, hpa)
			able := "AbleToScale=false"
			if scales {
				able = "AbleToScale"
			}
			retryKubectl(t, "-n", namespace, "wait", "hpa.v2"+betaIfOld()+".autoscaling/web", "--for=condition="+able)
			live := plugintest.JSON[report](t, plugin, "hpa", "-n", namespace)
			if hasTarget := live.Finding("hpa-no-target") == nil; hasTarget != scales {
				t.Errorf("from the cluster: %+v", live.Findings)
			}
		})
	}
}

func betaIfOld() string {
	if serverMinor < 23 {
		return "beta2"
	}
	return ""
}

func TestAnAnnotationIgnoresOnTheClusterAndInItsDump(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "ignore", web(1, podWith("args: [--millicores=1]")))
	waitForReport(t, "pod deploy/web -n "+namespace, func(r report) bool { return r.Finding("no-request") != nil })
	kubectl.Text(t, "-n", namespace, "annotate", "deploy/web", "cpuwhy/ignore=no-request")
	retryKubectl(t, "-n", namespace, "logs", "deploy/web")

	reports := []report{plugintest.JSON[report](t, plugin, "pod", "-n", namespace)}
	for _, format := range []string{"json", "yaml"} {
		dump := kubectl.Text(t, "cluster-info", "dump", "--namespaces", namespace, "-o", format)
		reports = append(reports, plugintest.JSON[report](t, plugin.WithStdin(dump), "pod", "-f-"))
	}
	for _, r := range reports {
		if len(r.Pods) != 1 || r.Finding("no-request") != nil || len(r.Ignored) != 1 {
			t.Errorf("got %d pods and %+v", len(r.Pods), r.Verdict)
		}
	}
}

//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// documentedRole matches a role in the docs. Its groups are the whole manifest, the kind and the name.
var documentedRole = regexp.MustCompile(
	"(?s)```yaml\n(apiVersion: rbac[^\n]*\nkind: (\\w+)\nmetadata: \\{name: ([\\w-]+)[^\n]*\n.*?)```")

// userOf returns the user name of the namespace's default service account. No other test grants that account anything.
func userOf(namespace string) string { return "system:serviceaccount:" + namespace + ":default" }

// grant creates the named role from docs/permissions.md, under a name that is unique to the test, and binds it to the
// namespace's default service account.
func grant(t *testing.T, namespace, role string) {
	t.Helper()
	for _, match := range documentedRole.FindAllStringSubmatch(projectFile(t, "docs/permissions.md"), -1) {
		if match[3] != role {
			continue
		}
		kind := strings.ToLower(match[2])
		name := namespace + "-" + role
		create(t, namespace, strings.Replace(match[1], "{name: "+role, "{name: "+name, 1))
		kubectl.Text(t, "-n", namespace, "create", kind+"binding", name, "--"+kind, name, "--user", userOf(namespace))
		t.Cleanup(func() { kubectl.Text(t, "-n", namespace, "delete", kind+","+kind+"binding", name) })
		return
	}
	t.Fatalf("the docs have no role %s", role)
}

// hasOnlyGaps returns a condition that is true if a report has one gap for each part, and no other gaps.
func hasOnlyGaps(parts ...string) func(report) bool {
	return func(r report) bool {
		isAbsent := func(part string) bool { return !strings.Contains(fmt.Sprint(r.Gaps), part) }
		return len(r.Gaps) == len(parts) && !slices.ContainsFunc(parts, isAbsent)
	}
}

func TestTheDocumentedRolesAreEnough(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "roles", quietWorkload(t))
	asUser := " -n " + namespace + " --as=" + userOf(namespace)
	pods := "pod deploy/steady" + asUser
	plugin.Fails(t, strings.Fields(pods), "forbidden")

	grant(t, namespace, "cpuwhy")
	waitForReport(t, pods, hasOnlyGaps("get nodes/proxy", "--node-cpus"))
	waitForReport(t, "steady"+asUser, hasOnlyGaps("get nodes/proxy", "--node-cpus"))
	waitForReport(t, "hpa"+asUser, hasOnlyGaps("--node-cpus"))

	grant(t, namespace, "cpuwhy-nodes")
	waitForReport(t, pods, hasOnlyGaps("get nodes/proxy"))
	waitForReport(t, "node"+asUser, func(r report) bool {
		node := r.Nodes[0]
		return node.RequestedMillicores != nil &&
			node.UsageMillicores != nil &&
			!strings.Contains(fmt.Sprint(r.Gaps), "may not")
	})

	grant(t, namespace, "cpuwhy-throttling")
	waitForReport(t, pods, hasOnlyGaps())
}

func TestAViewerOfOneNamespace(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "viewer", quietWorkload(t))
	kubectl.Text(t, "-n", namespace, "create", "rolebinding", "view", "--clusterrole=view", "--user", userOf(namespace))
	waitForReport(t, "pod deploy/steady -n "+namespace+" --as="+userOf(namespace), func(r report) bool {
		of := r.Pods[0].PercentOf
		return of.HPATarget != nil && of.NodeCapacity == nil && len(r.Gaps) == 2
	})
}

func TestATokenWithTheDocumentedRolesReadsTheControlPlane(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "token")
	grant(t, namespace, "cpuwhy-nodes")
	grant(t, namespace, "cpuwhy-control-plane")
	var gaps []string
	if serverMinor < 28 {
		gaps = []string{"the API server's clients"}
	}
	args := "control-plane --sample=2s --insecure-forward-token --kubeconfig=" + kubeconfigWithToken(t, namespace)
	waitForReport(t, args, func(r report) bool {
		const controllerManager = 2
		return len(r.Components) == 4 && len(r.Components[controllerManager].Queues) > 0 && hasOnlyGaps(gaps...)(r)
	})
}

// kubeconfigWithToken writes a kubeconfig whose only credential is a token of the namespace's default service account,
// and returns its path.
func kubeconfigWithToken(t *testing.T, namespace string) string {
	t.Helper()
	create(t, namespace, `{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
		metadata: {name: token, annotations: {kubernetes.io/service-account.name: default}}}`)
	token := retryKubectl(t, "-n", namespace, "get", "secret/token", "-o=go-template={{.data.token | base64decode}}")
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &api.AuthInfo{Token: token}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		t.Fatal(err)
	}
	return path
}

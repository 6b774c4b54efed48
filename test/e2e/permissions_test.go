//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

var documentedRole = regexp.MustCompile("(?s)```yaml\n(apiVersion: rbac[^\n]*\nkind: (\\w+)\nmetadata: \\{name: ([\\w-]+)[^\n]*\n.*?)```")

// applyingRole is held because parallel tests share cluster roles, and kubectl apply fails if another creates one first.
var applyingRole sync.Mutex

func applyRole(t *testing.T, namespace, manifest string) {
	t.Helper()
	applyingRole.Lock()
	defer applyingRole.Unlock()
	kubectl.Reading(manifest).Text(t, "-n", namespace, "apply", "-f", "-")
}

// grant applies a role exactly as the docs give it, and binds it to a user. namespace is where a Role goes.
func grant(t *testing.T, user, namespace, role string) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(plugintest.Root(), "docs", "permissions.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range documentedRole.FindAllStringSubmatch(string(page), -1) {
		if kind := strings.ToLower(match[2]); match[3] == role {
			applyRole(t, namespace, match[1])
			kubectl.Text(t, "-n", namespace, "create", kind+"binding", user+"-"+role, "--"+kind+"="+role, "--user="+user)
			t.Cleanup(func() { kubectl.Text(t, "-n", namespace, "delete", kind+"binding", user+"-"+role) })
			return
		}
	}
	t.Fatalf("the docs have no role %s", role)
}

func TestTheDocumentedRolesAreEnough(t *testing.T) {
	t.Parallel()
	needScenarios(t)
	const pods = "pod -n shop deploy/steady --as=reader"
	lacksOnly := func(permissions ...string) func(report) bool {
		return func(r report) bool {
			for _, permission := range permissions {
				if !strings.Contains(fmt.Sprint(r.Gaps), permission) {
					return false
				}
			}
			return len(r.Gaps) == len(permissions)
		}
	}
	plugin.Fails(t, strings.Fields(pods), "forbidden")

	grant(t, "reader", "shop", "cpuwhy")
	await(t, pods, lacksOnly("get nodes/proxy", "--node-cpus"))
	await(t, "hpa -n shop --as=reader", lacksOnly())

	grant(t, "reader", "shop", "cpuwhy-nodes")
	await(t, pods, lacksOnly("get nodes/proxy"))
	await(t, "node --as=reader", func(r report) bool {
		return r.Nodes[0].RequestedMillicores != nil && r.Nodes[0].UsageMillicores != nil && !strings.Contains(fmt.Sprint(r.Gaps), "may not")
	})

	grant(t, "reader", "shop", "cpuwhy-throttling")
	await(t, pods, lacksOnly())
}

func TestAViewerOfOneNamespace(t *testing.T) {
	t.Parallel()
	needScenarios(t)
	await(t, "pod -n shop deploy/steady --as=system:serviceaccount:shop:viewer", func(r report) bool {
		return len(r.Pods) > 0 && r.Pods[0].PercentOf.HPATarget != nil && r.Pods[0].PercentOf.NodeCapacity == nil && len(r.Gaps) == 2
	})
}

package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// overlayOf returns a kustomization that applies the patches of each namespace to the manifests.
func overlayOf(t *testing.T, patches, manifests string) string {
	t.Helper()
	overlay := filepath.Dir(patches)
	components, _ := filepath.Glob(filepath.Join(patches, "*", "kustomization.yaml"))
	kustomization := "resources: [manifests.yaml]\ncomponents:\n"
	for _, component := range components {
		kustomization += "- " + filepath.Base(patches) + "/" + filepath.Base(filepath.Dir(component)) + "\n"
	}
	for name, content := range map[string]string{"kustomization.yaml": kustomization, "manifests.yaml": manifests} {
		if err := os.WriteFile(filepath.Join(overlay, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return overlay
}

func TestThePatchesHaveTheEffectThatWasPromised(t *testing.T) {
	t.Parallel()
	twoMetrics, oldAPI := gateway, gateway
	twoMetrics.name = "two.metrics"
	twoMetrics.hpa = scaled(3, 6, strings.NewReplacer("cpu", "memory", "70", "900").Replace(cpuAt70))
	oldAPI.name = "old-api"
	oldAPI.hpaMetadata = `annotations: {
  kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"autoscaling/v1"}'}`
	members := []member{cart, gateway, ledger, encoder, thumbs, twoMetrics, oldAPI}
	var manifests []string
	for _, m := range members {
		manifest := m.manifests()
		if m == oldAPI {
			manifest = edited(t, manifest, "autoscaling/v2", "autoscaling/v1",
				"metrics: ["+cpuAt70+"]", "targetCPUUtilizationPercentage: 70")
		}
		manifests = append(manifests, manifest)
	}
	dir := t.TempDir()
	patches, saved := filepath.Join(dir, "patches"), filepath.Join(dir, "saved.json")
	promised := newFleet(t, members).tuned(t, "-A --patches", patches, "--save", saved)

	overlay := overlayOf(t, patches, strings.Join(manifests, "---\n"))
	effect := reportOf(t, plugin, "diff", "-k", overlay, "--base", saved, "--since=2d")
	if len(effect.Backtests) != 6 || promised.Totals.Changed != 6 {
		t.Fatalf("%q were promised to change, and %q do", adviceByName(promised), workloadNames(effect))
	}
	for _, got := range effect.Backtests {
		want := promised.Backtests[slices.Index(workloadNames(promised), got.Workload.Name)].Candidates[0]
		got.Changed.Scalings = nil
		if diff := cmp.Diff(want.Run, *got.Changed, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Errorf("%s: %s", got.Workload.Name, diff)
		}
	}
	// These two cases are only worth their names if the target changes.
	for _, name := range list("two.metrics", "old-api") {
		plugintest.Contains(t, adviceByName(promised)[name], "target=")
	}
}

func TestOneWorkloadGetsItsPatchAndItsWholeAnswer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	result := plugin.Run(t, "-f", savedFleet, "ledger", "--tune", "--patches", dir)
	plugintest.Contains(t, result.Stdout, "Give Deployment bank/ledger a request of 500m")
	plugintest.Contains(t, result.Stderr, "Wrote the patches for 1 workload")
	plugintest.Contains(t, readFile(t, filepath.Join(dir, "bank", "deployment_ledger.yaml")),
		"# Give Deployment bank/ledger", "- name: app resources: requests: cpu: 500m")
	plugintest.Contains(t, plugin.Run(t, "-f", savedFleet, "encoder", "--tune", "--patches", dir).Stderr,
		"No patch was written, because no change is advised")
}

func TestAnOwnedSettingGetsANoteAndNoPartOfAPatch(t *testing.T) {
	t.Parallel()
	byKEDA, byOperator, byArgo := gateway, ledger, thumbs
	byKEDA.hpaMetadata = "ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: gate, uid: a}]"
	byOperator.metadata = "ownerReferences: [{apiVersion: example.com/v1, kind: Book, name: main, uid: a}]"
	byArgo.metadata = "annotations: {argocd.argoproj.io/tracking-id: 'site:apps/Deployment:media/thumbs'}"
	dir := t.TempDir()
	result := newFleet(t, []member{mailer, byKEDA, byOperator, byArgo}).Run(t, tuning("-A --patches", dir)...)
	plugintest.Contains(t, result.Stderr, "patches for 1 workload", "For 3 workloads no patch can make the change")
	want := map[string]string{
		"shop/deployment_mailer.txt":   "Set a request of 150m for app. Change it in the values of release",
		"shop/deployment_gateway.txt":  "spec.maxReplicaCount of ScaledObject gate",
		"bank/deployment_ledger.txt":   "Change it in Book main",
		"media/deployment_thumbs.yaml": "Application",
		"media/kustomization.yaml":     "path: deployment_thumbs.yaml",
	}
	for name, part := range want {
		plugintest.Contains(t, readFile(t, filepath.Join(dir, name)), part)
	}
	if written := filesUnder(t, dir); len(written) != len(want) {
		t.Errorf("it wrote %q", written)
	}
}

func TestPatchesOverwriteNothing(t *testing.T) {
	t.Parallel()
	for _, name := range list("kustomization.yaml", "deployment_cart.yaml", "deployment_cart_hpa.yaml") {
		dir := t.TempDir()
		path := filepath.Join(dir, "shop", name)
		err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("mine"), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		for _, selection := range list("-A", "cart") {
			plugin.Fails(t, list("-f", savedFleet, selection, "--tune", "--patches", dir), "overwrites nothing", name)
		}
		if readFile(t, path) != "mine" || len(filesUnder(t, dir)) != 1 {
			t.Errorf("beside %s it wrote %q", name, filesUnder(t, dir))
		}
	}
}

func TestANameNeverBecomesAPath(t *testing.T) {
	t.Parallel()
	for _, key := range list(`"namespace": "..", "name": "a"`, `"namespace": "a", "name": "../../b"`) {
		pod := `{"apiVersion": "cpuwhy/v1", "kind": "Snapshot", "pods": [{` + key + `,
			"containers": [{"name": "app", "role": "app"}]}]}`
		plugin.WithStdin(pod).Fails(t, list("pod", "-f", "-", "--tune", "--patches", t.TempDir()), "not a valid name")
	}
}

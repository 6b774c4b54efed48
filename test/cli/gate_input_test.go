package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

var helmRelease = object("helm.toolkit.fluxcd.io/v2 HelmRelease store", "{interval: 1m}")

func TestUncheckedInputIsAlwaysReported(t *testing.T) {
	t.Parallel()
	web, worker := deployment("web", withRequest), deployment("worker", noRequest)
	nested := fileTree{"web.yaml": web, "jobs/night/worker.yml": worker, "docs/notes.md": "", ".git/x.yaml": worker}
	runGateCases(t, []gateCase{
		{
			name: "a subdirectory", files: nested,
			wantText: list("Directory jobs: not read", "Add -R."), unwantedText: "docs",
		},
		{
			name: "-R", files: nested, args: "pod -R -f .",
			alarms: list("no-request worker"), unwantedText: "not checked,",
		},
		{name: "only subdirectories", files: fileTree{"a/web.yaml": web}, fails: true, wantText: list("Add -R.")},
		{
			name: "no kind", files: oneFile(web, strings.Replace(worker, "kind:", "Kind:", 1)),
			fails: true, wantText: list(`all.yaml: line 13: an object: it has no "kind"`),
		},
		{name: "a note among manifests", files: oneFile(web, "just: words", worker), alarms: list("no-request worker")},
		{
			name:     "a separator inside an object",
			files:    oneFile(web, strings.Replace(worker, "spec:", "---\nspec:", 1)),
			wantText: list("A spec (all.yaml:17): not checked", "Deployment worker (all.yaml:13): not checked"),
		},
		{
			name: "one name twice", files: fileTree{"a.yaml": deployment("web", noRequest), "b.yaml": web},
			wantText: list("Deployment web (a.yaml:1): not checked, because a later object has the same name"),
		},
		{
			name: "an empty file", files: fileTree{"a.yaml": web, "b.yaml": "\n"},
			wantText: list("The file b.yaml: it is empty."),
		},
		{name: "a placeholder", files: oneFile(deployment("APP", withRequest)), wantText: list("name is not valid")},
		{name: "the same file twice", files: fileTree{"a.yaml": web, "b.yaml": web}, unwantedText: "same name"},
		{
			name: "kinds that make pods",
			files: oneFile(web, helmRelease,
				object("argoproj.io/v1alpha1 Application shop", "{}"),
				"{apiVersion: template.openshift.io/v1, kind: Template, metadata: {name: kit}, objects: []}",
				object("db.example.org/v1 Database main", "{primary: {resources: {requests: {cpu: 2}}}}"),
				object("autoscaling/v2 HorizontalPodScaler slip", "{scaleTargetRef: {name: web}}")),
			wantText: list("HelmRelease store (all.yaml:13)", "helm template", "Application shop", "Template kit",
				"oc process", "Database main", "HorizontalPodScaler slip", "1 used and 5 not checked"),
		},
		{
			name: "kinds that make none",
			files: oneFile(web, object("v1 PersistentVolumeClaim data", "{resources: {requests: {storage: 1Gi}}}"),
				object("cert-manager.io/v1 Certificate tls", "{secretName: tls}"),
				object("longhorn.io/v1beta2 Node disk", "{allowScheduling: true}"),
				object("example.org/v1 AllowList friends", "{}"),
				object("kyverno.io/v1 ClusterPolicy tags",
					"{pattern: {template: {spec: {containers: [{image: '*'}]}}}}")),
			wantText: list("Read 6 documents in 1 file: 1 used and 5 unrelated."),
		},
		{name: "only a wrapper", files: oneFile(helmRelease), fails: true, wantText: list("HelmRelease store")},
		{
			name: "an HPA whose pods are in a wrapper", files: oneFile(helmRelease, autoscaler("Deployment/store")),
			args: "hpa -f .", fails: true,
			wantText: list("could not check any object that creates pods", "HelmRelease store"),
		},
		{
			name: "no HPA to check", files: oneFile(web, helmRelease), args: "hpa -f .", fails: true,
			wantText: list("HelmRelease store", "there are no HPAs"),
		},
		{
			name: "-n selects nothing", files: oneFile(strings.Replace(web, "{name:", "{namespace: shop, name:", 1)),
			args: "pod -f . -n shpo", fails: true,
			wantText: list("-n shpo selects none of the input, which is in shop"),
		},
		{
			name: "-n is for those that name none", files: oneFile(worker), args: "-f . -n x",
			alarms: list("no-request worker"),
		},
	})
}

func TestAnyKindWithAPodTemplate(t *testing.T) {
	t.Parallel()
	const template = "{spec: {containers: [{name: app, image: app}]}}"
	of := func(header, spec string) fileTree {
		return oneFile(object(header, strings.ReplaceAll(spec, "POD", template)))
	}
	rollout := object("argoproj.io/v1alpha1 Rollout web", "{workloadRef: {kind: Deployment, name: base}}")
	runGateCases(t, []gateCase{
		{
			name: "in its usual place", files: of("apps.kruise.io/v1 CloneSet a", "{template: POD}"),
			alarms: list("no-request a"),
		},
		{
			name: "deeper", files: of("keda.sh/v1alpha1 ScaledJob a", "{jobTargetRef: {template: POD}}"),
			alarms: list("no-request a"),
		},
		{
			name: "several",
			files: of("ray.io/v1 RayCluster a",
				"{head: {template: POD}, workers: [{groupName: small, template: POD}]}"),
			alarms: list("no-request a.head", "no-request a.workers.small"),
		},
		{
			name:   "a PodTemplate",
			files:  oneFile("{apiVersion: v1, kind: PodTemplate, metadata: {name: a}, template: " + template + "}"),
			alarms: list("no-request a"),
		},
		{
			name: "only a part of one", fails: true, wantText: list("Search a (all.yaml:1): not checked"),
			files: of("example.org/v1 Search a", "{podTemplate: {spec: {containers: [{name: app}]}}}"),
		},
		{
			name: "a broken one", fails: true, wantText: list("a quantity is not valid"),
			files: of("argoproj.io/v1alpha1 Rollout a",
				"{template: {spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 1mm}}}]}}}"),
		},
		{
			name:   "borrowed",
			files:  oneFile(deployment("base", noRequest, "replicas: 0"), rollout, autoscaler("rollout/web")),
			alarms: list("hpa-missing-request web", "no-request web"), wantText: list("all.yaml:11"),
		},
		{
			name: "borrowed from elsewhere", files: oneFile(rollout), fails: true,
			wantText: list("the input lacks Deployment base, which has its template"),
		},
	})
}

func TestALinkToADirectoryIsNamed(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a link needs a privilege there")
	}
	p := fileTree{"web.yaml": deployment("web", withRequest)}.plugin(t)
	for name, target := range map[string]string{"loop": ".", ".#web.yaml": "absent"} {
		if err := os.Symlink(target, filepath.Join(p.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	plugintest.Contains(t, p.Text(t, "-R", "-f", "."), "Directory loop: not read, because -R does not follow symlinks")
}

func TestTheJSONNamesAllThatWasNotChecked(t *testing.T) {
	t.Parallel()
	documents := list(deployment("web", withRequest), object("v1 Service web", "{}"))
	for _, name := range strings.Fields("a b c d e f") {
		documents = append(documents, strings.Replace(helmRelease, "store", name, 1))
	}
	p := oneFile(documents...).plugin(t)
	plugintest.Contains(t, p.Text(t, "-f", ".", "--save", "saved"), "HelmRelease c (all.yaml:28) and 3 more")
	r := reportOf(t, p, "-f", "all.yaml")
	if in := r.Input; in.Files != 1 || in.Used != 1 || in.Unrelated != 1 || in.NotChecked != 6 {
		t.Errorf("the account is %+v", in)
	}
	plugintest.Contains(t, r.Gaps[0].What, "HelmRelease f (all.yaml:43)")
	plugintest.Contains(t, reportOf(t, p, "-f", "saved").Gaps[0].What, r.Gaps[0].What)
}

package cli

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestAManifestUnderAnHPA(t *testing.T) {
	t.Parallel()
	web, hpa := deployment("web", withRequest), autoscaler("Deployment/web")
	ofContainer := func(name string) string {
		return "{type: ContainerResource, containerResource: {name: cpu, container: " + name +
			", target: {type: Utilization, averageUtilization: 70}}}"
	}
	scaledObject := func(trigger string) string {
		return object("keda.sh/v1alpha1 ScaledObject web", "{scaleTargetRef: {name: web}, triggers: ["+trigger+"]}")
	}
	runGateCases(t, []gateCase{
		{name: "a generator's empty status", files: oneFile(web+"\nstatus: {replicas: 0}", hpa)},
		{name: "replicas left out", files: oneFile(web, hpa), wantText: list("between 3 and 10")},
		{
			name: "replicas too low", files: oneFile(deployment("web", withRequest, "replicas: 1"), hpa),
			alarms: list("hpa-below-min web"),
		},
		{
			name: "a DaemonSet", alarms: list("hpa-no-target web"), wantText: list("a DaemonSet has no scale"),
			files: oneFile(strings.Replace(web, "Deployment", "DaemonSet", 1), autoscaler("DaemonSet/web")),
		},
		{
			name: "a CronJob from elsewhere", files: oneFile(web, autoscaler("CronJob/x")),
			alarms: list("hpa-no-target x"),
		},
		{
			name: "a misspelt kind", files: oneFile(web, autoscaler("Statefulset/db")),
			alarms: list("hpa-no-target db"), wantText: list("Write the kind as StatefulSet."),
		},
		{
			name: "no such container", files: oneFile(web, autoscaler("Deployment/web", ofContainer("server"))),
			alarms: list("hpa-no-metrics web"), wantText: list("critical", "Deployment web runs no container server"),
		},
		{
			name:   "and another metric",
			files:  oneFile(web, autoscaler("Deployment/web", ofContainer("server"), cpuMetric)),
			alarms: list("hpa-no-metrics web"), wantText: list("can scale up but not down"),
		},
		{name: "an injected container", files: oneFile(web, autoscaler("Deployment/web", ofContainer("istio-proxy")))},
		{
			name: "a name nearly right", files: oneFile(web, autoscaler("Deployment/wbe")),
			wantText: list("Deployment wbe, which HPA wbe scales: the input lacks it, but has Deployment web."),
		},
		{
			name: "another kind", files: oneFile(web, autoscaler("StatefulSet/web")), args: "hpa -f .",
			wantText: list("but has Deployment web"),
		},
		{
			name:     "another namespace",
			files:    oneFile(strings.Replace(web, "{name:", "{namespace: shop, name:", 1), hpa),
			wantText: list("the input has it in namespace shop, and the HPA in default"),
		},
		{
			name: "a workload elsewhere", files: oneFile(web, autoscaler("Deployment/billing")),
			wantText: list("Add it with another -f"),
		},
		{
			name: "KEDA on CPU", args: "hpa -f .", alarms: list("hpa-missing-request keda-hpa-web"),
			files:    oneFile(deployment("web", noRequest), scaledObject("{type: cpu, metadata: {value: '60'}}")),
			wantText: list("all.yaml:13"),
		},
		{
			name: "KEDA on an amount", args: "hpa -f .",
			files: oneFile(deployment("web", noRequest),
				scaledObject("{type: cpu, metadata: {type: AverageValue, value: 200m}}")),
		},
		{
			name: "KEDA on a queue", files: oneFile(web, scaledObject("{type: kafka}")),
			wantText: list("between 1 and 100"),
		},
	})
}

func TestManifestsAreCheckedAgainstQuotasAndLimitRanges(t *testing.T) {
	t.Parallel()
	quota := func(hard string) string { return object("v1 ResourceQuota team", "{hard: {requests.cpu: "+hard+"}}") }
	limits := object("v1 LimitRange bounds", "{limits: [{type: Container, max: {cpu: 800m}}]}")
	pod := func(resources string) string {
		return object("v1 Pod lone", "{containers: [{name: app, resources: "+resources+"}]}")
	}
	web, hpa := deployment("web", withRequest), autoscaler("Deployment/web")
	large := deployment("large", "{requests: {cpu: 500m}}", "replicas: 2")
	job := strings.Replace(deployment("batch", "{requests: {cpu: 1}}"), "apps/v1\nkind: Deployment",
		"batch/v1\nkind: Job", 1)
	runGateCases(t, []gateCase{
		{name: "quota for the maximum", files: oneFile(web, hpa, quota("2"))},
		{
			name: "none for it", files: oneFile(web, hpa, quota("1999m")), alarms: list("quota-blocked web"),
			wantText: list("could reach only 9 of its maximum of 10 pods", "to 2000m"),
		},
		{
			name: "and under hpa", files: oneFile(web, hpa, quota("1999m")), args: "hpa -f .",
			alarms: list("quota-blocked web"),
		},
		{
			name: "beside others", files: oneFile(web, hpa, large, quota("2500m")), alarms: list("quota-blocked web"),
			wantText: list("with 1000m taken", "only 7 of its maximum"),
		},
		{
			name: "all just fit", files: oneFile(web, large, pod(withRequest), job, quota("1400m")),
			alarms: list("quota-blocked batch"),
		},
		{name: "a Job gives its quota back", files: oneFile(web, job, quota("1200m"))},
		{
			name: "the largest is blamed", files: oneFile(web, large, quota("1100m")),
			alarms: list("quota-blocked large"),
		},
		{
			name: "a bare pod that is invalid", files: oneFile(pod("{requests: {cpu: 500m}, limits: {cpu: 250m}}")),
			alarms: list("invalid-resources lone"),
		},
		{
			name: "one out of range", files: oneFile(pod("{limits: {cpu: 900m}}"), limits),
			alarms: list("limitrange-refused lone"),
		},
		{name: "one within it", files: oneFile(pod("{limits: {cpu: 800m}}"), limits, quota("800m"))},
	})
}

func TestAWhatIfOnAManifestIsJudgedAtTheMaximum(t *testing.T) {
	t.Parallel()
	quota := object("v1 ResourceQuota team", "{hard: {requests.cpu: 2}}")
	p := oneFile(deployment("web", withRequest), autoscaler("Deployment/web"), quota).plugin(t)
	for change, want := range map[string]int{
		"request=201m": 3, "request=199m": 0, "max=11": 3, "max=11,request=100m": 0,
	} {
		if result := p.Run(t, "hpa", "-f", ".", "--fail-on=warning", "--what-if", change); result.Code != want {
			t.Errorf("%s: got %+v, want exit %d", change, result, want)
		}
	}
}

func TestKubernetesVersionPicksTheRules(t *testing.T) {
	t.Parallel()
	podLevel := strings.Replace(deployment("web", noRequest), "containers:",
		"resources: "+withRequest+"\n      containers:", 1)
	files := oneFile(podLevel, autoscaler("Deployment/web"))
	const flag = "hpa -f . --kubernetes-version "
	runGateCases(t, []gateCase{
		{name: "the newest", files: files, args: "hpa -f . -o wide", wantText: list("Kubernetes 1.37 (assumed)")},
		{
			name: "the first with it", files: files, args: flag + "v1.34.2-eks-1",
			wantText: list("By the rules of Kubernetes 1.34."),
		},
		{name: "one before", files: files, args: flag + "1.33", alarms: list("hpa-missing-request web")},
		{
			name: "a paste", files: files, args: "explain all.yaml --kubernetes-version 1.33",
			alarms: list("hpa-missing-request web"),
		},
		{name: "too new", files: files, args: flag + "1.99", wantText: list("knows them up to 1.37")},
		{name: "too old", files: files, args: flag + "1.3", fails: true, wantText: list("version is 1.18")},
		{name: "no version", files: files, args: flag + "latest", fails: true, wantText: list("like 1.33")},
	})
	_, live := newShop(t, fakeapi.Protobuf)
	live.Fails(t, list("hpa", "--kubernetes-version=1.33"), "a cluster reports its own version")
}

func TestManyContainersWithoutARequestMakeOneList(t *testing.T) {
	t.Parallel()
	var documents []string
	for name := range strings.SplitSeq("abcdefghijklmnopqrstuvwxy", "") {
		documents = append(documents, deployment("web-"+name, noRequest))
	}
	p := oneFile(documents...).plugin(t)
	text := p.Text(t, "-f", "all.yaml")
	plugintest.Contains(t, text, "25 containers have no CPU request.", "- all.yaml:23: app in web-b",
		"5 more such workloads")
	if count := strings.Count(text, "[no-request]"); count != 1 {
		t.Errorf("it is told %d times:\n%s", count, text)
	}
	plugintest.Contains(t, p.Text(t, "-f", "all.yaml", "-o", "wide"), "app in web-y")
	if findings := reportOf(t, p, "-f", "all.yaml").Findings; len(findings) != 25 {
		t.Errorf("the JSON has %d findings", len(findings))
	}
}

package cadvisor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cadvisor"
)

var currentRun, earlierRun = strings.Repeat("a", 64), strings.Repeat("b", 64)

// series returns the lines that a page has for one cgroup.
func series(labels string, throttled int) string {
	return strings.ReplaceAll(fmt.Sprintf(`container_cpu_usage_seconds_total{cpu="total",LABELS} 12.5 1772366400000
container_cpu_cfs_periods_total{LABELS} 1000 1772366400000
container_cpu_cfs_throttled_periods_total{LABELS} %d 1772366400000
container_memory_rss{LABELS} 4096 1772366400000
container_spec_cpu_quota{LABELS} 50000
container_spec_cpu_period{LABELS} 100000
container_start_time_seconds{LABELS} 1.7723628e+09
`, throttled), "LABELS", labels)
}

func labels(container, id string) string {
	return fmt.Sprintf(`container=%q,id=%q,namespace="shop",pod="api"`, container, id)
}

func attach(page string) (*snapshot.Pod, error) {
	pod := &snapshot.Pod{Key: snapshot.Key{Namespace: "shop", Name: "api"}, UID: "12-34"}
	pod.Containers = []snapshot.Container{{Name: "app", ID: currentRun}}
	pod.PodLevel = &snapshot.PodLevel{}
	parsed, err := cadvisor.Parse(strings.NewReader(page), []*snapshot.Pod{pod})
	if err == nil {
		parsed.Attach([]*snapshot.Pod{pod})
	}
	return pod, err
}

func TestContainerGetsItsOwnCounters(t *testing.T) {
	ownLabels := labels("app", "/kubepods/burstable/pod12-34/"+currentRun)
	systemdLabels := labels("app", "/kubepods.slice/kubepods-pod12_34.slice/cri-containerd-"+currentRun+".scope")
	own := series(ownLabels, 300)
	want := &snapshot.Cgroup{
		StartedAt: time.Unix(1772362800, 0), QuotaMicros: new(int64(50000)), PeriodMicros: new(int64(100000)),
		Counters: []snapshot.Counters{{
			Time:             time.Unix(1772366400, 0),
			UsageSeconds:     new(12.5),
			Periods:          new(1000.0),
			ThrottledPeriods: new(300.0),
		}},
	}
	for name, page := range map[string]string{
		"cgroup v1":               own,
		"cgroup v2 under systemd": series(systemdLabels, 300),
		"usage for each CPU": strings.Replace(strings.Replace(own, "12.5", "10", 1), "total\"", "cpu00\"", 1) +
			`container_cpu_usage_seconds_total{cpu="cpu01",` + ownLabels + "} 2.5 1772366400000\n",
		"Docker": series(`container="",id="/kubepods/pod12-34/`+currentRun+`",namespace="",pod=""`, 300),
		"Docker under systemd": series(`container="",id="/kubepods.slice/docker-`+earlierRun+`.scope",pod=""`, 900) +
			series(`container="",id="/kubepods.slice/docker-`+currentRun+`.scope",pod=""`, 300),
		"a run before a restart": series(labels("app", "/kubepods/burstable/pod12-34/"+earlierRun), 900) + own,
		"another namespace":      strings.ReplaceAll(series(labels("app", "/other"), 900), "shop", "lab") + own,
		"a sandbox":              series(labels("POD", "/kubepods/burstable/pod12-34/"+earlierRun), 900) + own,
	} {
		pod, err := attach(page)
		if diff := cmp.Diff(want, pod.Containers[0].Cgroup); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestRestartedContainerDoesNotInheritOldCounters(t *testing.T) {
	pod, err := attach(series(labels("app", "/kubepods/pod12-34/"+earlierRun), 900))
	if err != nil || pod.Containers[0].Cgroup != nil {
		t.Errorf("got %+v, %v", pod.Containers[0].Cgroup, err)
	}
}

func TestPodGetsItsOwnCgroup(t *testing.T) {
	pod, err := attach(series(labels("", "/kubepods.slice/kubepods-pod99_99.slice"), 900) +
		series(`image="pause",`+labels("", "/kubepods.slice/kubepods-pod12_34.slice/"+earlierRun), 800) +
		series(labels("", "/kubepods.slice/kubepods-pod12_34.slice"), 100))
	if err != nil || pod.Cgroup == nil || *pod.Cgroup.Counters[0].ThrottledPeriods != 100 {
		t.Errorf("got %+v, %v", pod.Cgroup, err)
	}
}

func TestBadPageIsRejected(t *testing.T) {
	own := series(labels("app", "/"+currentRun), 300)
	for name, page := range map[string]string{
		"empty":           "",
		"HTML":            "<html>Bad gateway</html>\n",
		"a broken series": strings.Replace(own, "} 300", "} many", 1),
		"an endless line": own + strings.Repeat("x", 2<<20),
	} {
		if _, err := attach(page); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(series(labels("app", "/"+currentRun), 300))
	f.Add(series(labels("", "/pod12-34"), -1))
	f.Fuzz(func(t *testing.T, page string) {
		pod, err := attach(page)
		if err != nil {
			return
		}
		// Whatever is parsed must pass validation, or a saved snapshot could not be opened again.
		if err := (&snapshot.Snapshot{Pods: []*snapshot.Pod{pod}}).Validate(); err != nil {
			t.Error(err)
		}
	})
}

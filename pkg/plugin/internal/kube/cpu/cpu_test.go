package cpu_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func orZero(amount *int64) int64 {
	if amount == nil {
		return 0
	}
	return *amount
}

func TestUnits(t *testing.T) {
	for nanocores, want := range map[int64]int64{0: 0, 1: 1, 1_000_000: 1, 32_015_065: 33} {
		if got := cpu.Millicores(nanocores); got != want {
			t.Errorf("%dn is %dm, want %dm", nanocores, got, want)
		}
	}
	for millicores, want := range map[float64]string{37.5: "37.5m", 1500: "1500m", 64000: "64 cores", 10500: "10500m"} {
		if got := cpu.Format(millicores); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestImpliedRequestIsTheMiddleOfItsRange(t *testing.T) {
	if got := cpu.ImpliedRequest(new(int64(17)), new(int64(5))); *got != 322 { // The reading allows 284m to 359m.
		t.Errorf("got %v", *got)
	}
	if got := cpu.ImpliedRequest(new(int64(1)), new(int64(0))); got != nil {
		t.Errorf("0%% has no upper bound, but got %v", *got)
	}
}

func TestAPodHasALimitOnlyIfNoContainerIsUnlimited(t *testing.T) {
	limited := func(role snapshot.Role, limit int64) snapshot.Container {
		return snapshot.Container{Role: role, Resources: snapshot.Resources{Limit: &limit}}
	}
	podOf := func(level *snapshot.PodLevel, containers ...snapshot.Container) snapshot.PodSpec {
		return snapshot.PodSpec{Containers: containers, PodLevel: level}
	}
	app := limited(snapshot.App, 200)
	unlimited := snapshot.Container{Role: snapshot.App}
	level := &snapshot.PodLevel{Resources: snapshot.Resources{Limit: new(int64(300))}}
	for name, c := range map[string]struct {
		spec snapshot.PodSpec
		want int64
	}{
		"app and sidecar":     {podOf(nil, app, limited(snapshot.Sidecar, 50), limited(snapshot.Init, 900)), 250},
		"one has none":        {podOf(nil, app, unlimited), 0},
		"zero is none":        {podOf(nil, app, limited(snapshot.App, 0)), 0},
		"pod-level":           {podOf(level, unlimited), 300},
		"below the pod-level": {podOf(level, app), 200},
	} {
		if got := orZero(cpu.Limit(&c.spec)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestSchedulerRequestAgreesWithTheSchedulersLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		request := func() corev1.ResourceList {
			if millicores := rapid.Int64Range(-500, 2000).Draw(t, "millicores"); millicores >= 0 {
				amount := resource.NewMilliQuantity(millicores, resource.DecimalSI)
				return corev1.ResourceList{corev1.ResourceCPU: *amount}
			}
			return nil
		}
		pod := &corev1.Pod{Spec: corev1.PodSpec{Overhead: request()}}
		for i := range rapid.IntRange(1, 6).Draw(t, "containers") {
			c := corev1.Container{Name: fmt.Sprint(i), Resources: corev1.ResourceRequirements{Requests: request()}}
			switch rapid.IntRange(0, 2).Draw(t, "role") {
			case 0:
				pod.Spec.Containers = append(pod.Spec.Containers, c)
				continue
			case 1:
				c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			}
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
		}
		if rapid.Bool().Draw(t, "pod-level") {
			pod.Spec.Resources = &corev1.ResourceRequirements{Requests: request()}
		}
		want := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
		if got := orZero(cpu.SchedulerRequest(convert.Pod(pod))); got != want.Cpu().MilliValue() {
			t.Fatalf("got %dm, want %s", got, want.Cpu())
		}
	})
}

func TestIncreaseNeverSpansAReset(t *testing.T) {
	start := time.Unix(1000, 0)
	at := func(seconds time.Duration, periods, throttled float64) snapshot.Counters {
		read := start.Add(seconds * time.Second)
		return snapshot.Counters{Time: read, Periods: &periods, ThrottledPeriods: &throttled}
	}
	for name, c := range map[string]struct {
		readings []snapshot.Counters
		percent  float64
		window   time.Duration
	}{
		"lifetime":    {[]snapshot.Counters{at(60, 600, 150)}, 25, time.Minute},
		"window":      {[]snapshot.Counters{at(60, 600, 150), at(80, 800, 150)}, 0, 20 * time.Second},
		"idle":        {[]snapshot.Counters{at(60, 600, 150), at(80, 600, 150)}, 0, 20 * time.Second},
		"after reset": {[]snapshot.Counters{at(60, 600, 150), at(80, 10, 1), at(90, 110, 51)}, 50, 10 * time.Second},
	} {
		delta := cpu.Increase(&snapshot.Cgroup{StartedAt: start, Counters: c.readings})
		if got := *delta.ThrottledPercent(); got != c.percent || delta.Window != c.window {
			t.Errorf("%s: got %v%% over %s", name, got, delta.Window)
		}
	}
}

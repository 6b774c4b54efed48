package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/pastetest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// none is the severity of a finding that is not reported.
const none report.Severity = ""

// thresholdCase is a text with a figure just on one side of a threshold, and the severity that it must get.
type thresholdCase struct {
	name, text string
	want       report.Severity
}

// checkThresholds checks the severity of one finding in each case. It also fails a case with a line that was not read,
// which could otherwise pass for the wrong reason.
func checkThresholds(t *testing.T, id report.FindingID, cases []thresholdCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(string(id)+"/"+c.name, func(t *testing.T) {
			r, err := pastetest.Explain(c.text)
			if err != nil {
				t.Fatal(err)
			}
			got := none
			for _, f := range r.Findings {
				if f.ID == id {
					got = f.Severity
				}
			}
			if got != c.want || strings.Contains(strings.Join(r.Answer, " "), "could not be read") {
				t.Errorf("got %q, want %q: %s", got, c.want, pastetest.Output(t, c.text))
			}
		})
	}
}

// cpuStates returns the line of top's summary with these percentages. The rest of the time is idle.
func cpuStates(user, kernel, ioWait, steal float64) string {
	return fmt.Sprintf("%%Cpu(s): %.1f us, %.1f sy, 0.0 ni, %.1f id, %.1f wa, 0.0 hi, 0.0 si, %.1f st\n",
		user, kernel, 100-user-kernel-ioWait-steal, ioWait, steal)
}

func topRow(pid int, percent float64, cpuTime, command string) string {
	return fmt.Sprintf("%d root 20 0 0 0 0 R %.1f 0.0 %s %s\n", pid, percent, cpuTime, command)
}

func TestMachineThresholds(t *testing.T) {
	checkThresholds(t, "node-steal", []thresholdCase{
		{"9.9%", cpuStates(5, 1, 0, 9.9), none},
		{"10%", cpuStates(5, 1, 0, 10), report.Warning},
	})
	checkThresholds(t, "node-iowait", []thresholdCase{
		{"19.9%", cpuStates(5, 1, 19.9, 0), none},
		{"20%", cpuStates(5, 1, 20, 0), report.Warning},
	})
	checkThresholds(t, "node-kernel-time", []thresholdCase{
		{"29.9%", cpuStates(5, 29.9, 0, 0), none},
		{"30%", cpuStates(5, 30, 0, 0), report.Warning},
		{"as much as user time", cpuStates(35, 35, 0, 0), none},
		{"more than user time", cpuStates(34.9, 35, 0, 0), report.Warning},
		{"as much as iowait", cpuStates(5, 35, 35, 0), none},
		{"more than iowait", cpuStates(5, 35, 34.9, 0), report.Warning},
		{"a kernel thread at 900m", topRow(62, 90, "1:00.00", "ksoftirqd/3"), none},
		{"a kernel thread at 901m", topRow(62, 90.1, "1:00.00", "ksoftirqd/3"), report.Warning},
		{"kswapd at 901m", topRow(62, 90.1, "1:00.00", "kswapd0"), report.Warning},
		{"a program at 901m", topRow(62, 90.1, "1:00.00", "java"), none},
	})
	checkThresholds(t, "node-saturated", []thresholdCase{
		{"89.9% busy", cpuStates(89.9, 0, 0, 0), none},
		{"90% busy", cpuStates(90, 0, 0, 0), report.Warning},
		{"iowait is not busy", cpuStates(89.9, 0, 5, 0), none},
	})
}

func TestProcessThresholds(t *testing.T) {
	checkThresholds(t, "above-one-core", []thresholdCase{
		{"1000m", topRow(7, 100, "1:00.00", "java"), none},
		{"1001m", topRow(7, 100.1, "1:00.00", "java"), report.Info},
	})

	var rows string
	for i, command := range []string{"first", "second", "third", "fourth"} {
		rows += topRow(i+1, float64(200-10*i), "1:00.00", command)
	}
	pastetest.Run(t, pastetest.Is("only the three busiest", rows, "third is above 100%", "!fourth is above 100%"))
}

func TestCgroupWaitingThresholds(t *testing.T) {
	pressure := func(avg10, avg60 string) string {
		return "cpu.pressure:some avg10=" + avg10 + " avg60=" + avg60 + " avg300=1.00 total=80000000\n"
	}
	checkThresholds(t, "starved", []thresholdCase{
		{"19.99% over 10s", pressure("19.99", "1.00"), none},
		{"20% over 10s", pressure("20.00", "1.00"), report.Warning},
		{"19.99% over 60s", pressure("10.00", "19.99"), none},
		{"20% over 60s", pressure("10.00", "20.00"), report.Warning},
		{"eased to 4.99%", pressure("4.99", "40.00"), report.Info},
		{"still at 5%", pressure("5.00", "40.00"), report.Warning},
	})
}

// hpaRow returns a row of kubectl get hpa with a target of 100%, so that the reading is also the ratio to the target.
func hpaRow(percent, replicas, ageMinutes int) string {
	return fmt.Sprintf("api Deployment/api cpu: %d%%/100%% 1 200 %d %dm\n", percent, replicas, ageMinutes)
}

func TestFlappingThresholds(t *testing.T) {
	// The HPA falls from 100 replicas to low once in each cycle, and returns after dip minutes.
	rows := func(times, low, dip, cycle int) string {
		text := hpaRow(50, 100, 1)
		for i := range times {
			text += hpaRow(150, low, 10+i*cycle) + hpaRow(50, 100, 10+i*cycle+dip)
		}
		return text
	}
	// The HPA has a merged event for its falls to low, and another for its rises to 100 replicas.
	events := func(falls, rises string, low int) string {
		const event = "Normal SuccessfulRescale 1m (%s) horizontal-pod-autoscaler New size: %d; reason: %s target\n"
		return hpaRow(100, 100, 600) +
			fmt.Sprintf(event, falls, low, "All metrics below") + fmt.Sprintf(event, rises, 100, "cpu above")
	}
	const often = "x5 over 60m"
	checkThresholds(t, "hpa-flapping", []thresholdCase{
		{"two dips", rows(2, 50, 5, 30), none},
		{"three dips", rows(3, 50, 5, 30), report.Warning},
		{"dips of 19%", rows(3, 81, 5, 30), none},
		{"dips of 20%", rows(3, 80, 5, 30), report.Warning},
		{"undone after 21 min", rows(3, 50, 21, 60), none},
		{"undone after 20 min", rows(3, 50, 20, 60), report.Warning},
		{"three dips in 182 min", rows(3, 50, 5, 91), none},
		{"three dips in 180 min", rows(3, 50, 5, 90), report.Warning},

		{"two merged falls", events("x2 over 60m", often, 50), none},
		{"three merged falls", events("x3 over 60m", often, 50), report.Warning},
		{"two merged rises", events(often, "x2 over 60m", 50), none},
		{"three merged rises", events(often, "x3 over 60m", 50), report.Warning},
		{"merged falls of 19%", events(often, often, 81), none},
		{"merged falls of 20%", events(often, often, 80), report.Warning},
		{"merged falls 60.5 min apart", events("x3 over 122m", often, 50), none},
		{"merged falls 60 min apart", events("x3 over 121m", often, 50), report.Warning},
	})
}

const (
	usageHeader = "NAME CPU(cores) MEMORY(bytes)\n"
	oldPod      = "api-66b8f4c7d5-h4k2w"
	newPod      = "api-7c9d5b6f88-x2k4p"
	rollout     = "3m Normal ScalingReplicaSet deployment/api Scaled up replica set api-7c9d5b6f88 to 1\n" +
		"2m Normal ScalingReplicaSet deployment/api Scaled down replica set api-66b8f4c7d5 to 0\n"
)

func TestPodStartupThresholds(t *testing.T) {
	// A pod of this age has one table of kubectl top for each usage.
	samples := func(age string, millicores ...int) string {
		text := newPod + " 1/1 Running 0 " + age + "\n"
		for _, usage := range millicores {
			text += fmt.Sprintf("%s%s %dm 9Mi\n", usageHeader, newPod, usage)
		}
		return text
	}
	// A pod of this age runs beside a replica that is two days old.
	replicas := func(age string, usage, oldUsage int) string {
		return fmt.Sprintf("%s 1/1 Running 0 2d\n%s%s %dm 9Mi\n", oldPod, samples(age, usage), oldPod, oldUsage)
	}
	request := func(amount string) string { return "\nresources:\n  requests:\n    cpu: " + amount + "\n" }
	checkThresholds(t, "startup-spike", []thresholdCase{
		{"fell at an age of 30 min", samples("30m", 900, 100), none},
		{"fell at an age of just under 30 min", samples("29m59s", 900, 100), report.Info},
		{"fell from 1.99 times", samples("10m", 199, 100), none},
		{"fell from twice", samples("10m", 200, 100), report.Info},
		{"peaked in the third sample", samples("10m", 100, 100, 900, 100), none},
		{"peaked in the second sample", samples("10m", 100, 900, 100, 100), report.Info},
		{"fell by 49m without a request", samples("10m", 54, 5), none},
		{"fell by 50m without a request", samples("10m", 55, 5), report.Info},
		{"fell by 49m of a large request", samples("10m", 54, 5) + request("2"), none},
		{"fell by 50m of a large request", samples("10m", 55, 5) + request("2"), report.Info},
		{"fell by 29m of a request of 60m", samples("10m", 34, 5) + request("60m"), none},
		{"fell by 30m of a request of 60m", samples("10m", 35, 5) + request("60m"), report.Info},
		{"fell by 9m of a tiny request", samples("10m", 14, 5) + request("10m"), none},
		{"fell by 10m of a tiny request", samples("10m", 15, 5) + request("10m"), report.Info},

		{"above a replica at an age of 5 min", replicas("5m", 900, 100), none},
		{"above a replica at an age of just under 5 min", replicas("4m59s", 900, 100), report.Info},
		{"1.99 times a replica", replicas("1m", 199, 100), none},
		{"twice a replica", replicas("1m", 200, 100), report.Info},
		{"49m above a replica", replicas("1m", 54, 5), none},
		{"50m above a replica", replicas("1m", 55, 5), report.Info},
	})
}

func TestHPAStartupThresholds(t *testing.T) {
	// The HPA has three readings, of which the second lasts until some minutes ago.
	readings := func(before, peak, after, minutesAgo int) string {
		return hpaRow(before, 2, 10) + hpaRow(peak, 2, 11) + hpaRow(after, 2, 12) + hpaRow(after, 2, 12+minutesAgo)
	}
	// An alert fires at all of the limit, while the HPA reports a mean usage for its replicas.
	alert := func(limit, mean, replicas int) string {
		return fmt.Sprintf("An alert fires at 100%% of the %dm limit.\n\nName: api\nReference: Deployment/api\n"+
			"resource cpu on pods (as a percentage of request): 50%% (%dm) / 60%%\n"+
			"Min replicas: 1\nMax replicas: 20\nDeployment pods: %[3]d current / %[3]d desired\n",
			limit, mean, replicas)
	}
	checkThresholds(t, "startup-spike", []thresholdCase{
		{"a peak without a rollout", readings(20, 300, 20, 1), none},
		{"a peak at the target", readings(20, 100, 20, 1) + rollout, none},
		{"a peak above the target", readings(20, 101, 20, 1) + rollout, report.Info},
		{"1.99 times the load before", readings(100, 199, 20, 1) + rollout, none},
		{"twice the load before", readings(100, 200, 20, 1) + rollout, report.Info},
		{"1.99 times the load after", readings(20, 199, 100, 1) + rollout, none},
		{"twice the load after", readings(20, 200, 100, 1) + rollout, report.Info},
		{"a peak until 31 min ago", readings(20, 300, 20, 31) + rollout, none},
		{"a peak until 30 min ago", readings(20, 300, 20, 30) + rollout, report.Info},
		{"two rows", hpaRow(300, 2, 11) + hpaRow(20, 2, 12) + rollout, none},
		{"three rows", hpaRow(20, 2, 10) + hpaRow(300, 2, 11) + hpaRow(20, 2, 12) + rollout, report.Info},

		{"an alert at 1.99 times the mean", alert(199, 100, 9) + rollout, none},
		{"an alert at twice the mean", alert(200, 100, 9) + rollout, report.Info},
		{"an alert 49m above the mean", alert(59, 10, 9) + rollout, none},
		{"an alert 50m above the mean", alert(60, 10, 9) + rollout, report.Info},
		{"an alert at the total of all pods", alert(900, 100, 9), none},
		{"an alert above the total of all pods", alert(901, 100, 9), report.Info},
	})
}

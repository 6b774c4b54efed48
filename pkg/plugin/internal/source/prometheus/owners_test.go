package prometheus

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// storeOfOwners returns a fake store with a kube_pod_owner series for each row, which has the form "pod Kind/owner".
func storeOfOwners(t *testing.T, rows []string) *Store {
	var series []string
	for _, row := range rows {
		pod, owner, _ := strings.Cut(row, " ")
		kind, name, _ := strings.Cut(owner, "/")
		const format = `{"metric": {"pod": %q, "owner_kind": %q, "owner_name": %q}, "values": [[%d, "1"]]}`
		series = append(series, fmt.Sprintf(format, pod, kind, name, now.Unix()))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"data": {"resultType": "matrix", "result": [%s]}}`, strings.Join(series, ","))
	}))
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL)
	return Open(Server{Address: address, Timeout: time.Hour})
}

// selects reports whether a pod's name passes the selector. It skips the first matcher, which is the namespace.
func selects(t *testing.T, s selector, pod string) bool {
	return !slices.ContainsFunc(s[1:], func(matcher string) bool {
		pattern, err := strconv.Unquote(matcher[len("pod=~"):])
		if err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile("^("+pattern+")$").MatchString(pod) != strings.HasPrefix(matcher, "pod=~")
	})
}

// generatedName returns the name that Kubernetes would generate for a pod of the owner, with the given suffix.
func generatedName(owner, end string) string { return (owner + "-")[:min(len(owner)+1, 58)] + end }

func TestWhichPastPodsBelongToAWorkload(t *testing.T) {
	long, longest := strings.Repeat("a", 49), strings.Repeat("a", 60)
	ofLongest, ofItsWorker := generatedName(longest, "bbbbb"), generatedName(longest, "ccccc")
	for name, c := range map[string]struct {
		kind, name   string
		owners       []string
		revisions    []string
		ours, others []string
		gap          bool
	}{
		"a Deployment": {
			kind: "Deployment", name: "api", ours: []string{"api-6d5f7c9b8-x2k4p", "api-56789456-x2k4p"},
			others: []string{"api-worker-6d5f7c9b8-x2k4p", "api-29876542-x2k4p", "api-0"},
		},
		"a long name": {
			kind: "Deployment", name: long, ours: []string{generatedName(long+"-6d5f7c9b84", "x2k4p")},
			others: []string{generatedName(long+"-worker-6d5f7c9b84", "x2k4p"), long + "-29876542x2k4p"},
		},
		"a name that is cut": {
			kind: "Deployment", name: longest, others: []string{ofLongest, ofItsWorker}, gap: true,
		},
		"a name that is cut, with owners": {
			kind: "Deployment", name: longest, ours: []string{ofLongest}, others: []string{ofItsWorker},
			owners: []string{
				ofLongest + " ReplicaSet/" + longest + "-6d5f7c9b8",
				ofItsWorker + " ReplicaSet/" + longest + "-worker-6d5f7c9b8",
			},
		},
		"a Job that looks like a ReplicaSet": {
			kind: "Deployment", name: "api", owners: []string{"api-x7k2p9-x2k4p Job/api-x7k2p9"},
			ours: []string{"api-6d5f7c9b8-x2k4p"}, others: []string{"api-x7k2p9-x2k4p"},
		},
		"the cluster's ReplicaSets": {
			kind: "Deployment", name: "api", revisions: []string{"api-6d5f7c9b8", "api-worker-6d5f7c9b8"},
			ours: []string{"api-6d5f7c9b8-x2k4p"}, others: []string{"api-x7k2p9-x2k4p", "api-worker-6d5f7c9b8-x2k4p"},
		},
		"a DeploymentConfig": {
			kind: "DeploymentConfig", name: "api", ours: []string{"api-12-x2k4p"}, others: []string{"api-12-deploy"},
		},
		"a CronJob": {
			kind: "CronJob", name: "api", ours: []string{"api-29810340-x2k4p"}, others: []string{"api-6d5f7c9b8-x2k4p"},
		},
		"a kind that names its pods as it likes": {
			kind: "Cluster", name: "db", owners: []string{"primary-1 Cluster/db", "primary-2 Cluster/other"},
			ours: []string{"primary-1"}, others: []string{"primary-2"},
		},
	} {
		subject := snapshot.Subject{Object: snapshot.Object{Ref: snapshot.Ref{Kind: c.kind, Name: c.name}}}
		facts := snapshot.New()
		for _, revision := range c.revisions {
			facts.Revisions = append(facts.Revisions, snapshot.Revision{Key: snapshot.Key{Name: revision}})
			old := &snapshot.Pod{Key: snapshot.Key{Name: "old"}, Owner: &subject.Ref}
			old.StartedAt = now.Add(-2 * time.Hour)
			facts.Pods = []*snapshot.Pod{old}
		}
		lastHour := rangeEndingAt(now, time.Hour, 1)
		r := storeOfOwners(t, c.owners).newHistoryReader(subject, snapshot.NewIndex(facts), lastHour)
		gaps, warnings := r.selectPods(t.Context())
		if (len(gaps) > 0) != c.gap || len(warnings) > 0 {
			t.Errorf("%s: got %v and %v", name, gaps, warnings)
		}
		for _, pod := range slices.Concat(c.ours, c.others) {
			want := slices.Contains(c.ours, pod)
			if selects(t, r.pods, pod) != want {
				t.Errorf("%s: %s is its own: want %t, with %s", name, pod, want, r.pods)
			}
		}
	}
}

func TestARebasedCounterIsDetectedAndItsDropsAreBridged(t *testing.T) {
	key, start := counterKey{containerKey{"p", "app"}, "/cgroup"}, float64(now.Unix())
	pod := &snapshot.Pod{Key: snapshot.Key{Name: "p"}}
	pod.Containers = []snapshot.Container{{Name: "app", Role: snapshot.App, StartedAt: now.Add(-24 * time.Hour)}}
	from := func(used float64) map[counterKey][]snapshot.Reading {
		return map[counterKey][]snapshot.Reading{key: {{start, used}, {start + 30, used + 3}}}
	}
	if !looksRebased(from(3), []*snapshot.Pod{pod}) || looksRebased(from(8000), []*snapshot.Pod{pod}) {
		t.Error("only a day-old container with seconds of CPU time is rebased")
	}
	counters := map[counterKey][]snapshot.Reading{key: {{0, 50}, {30, 53}, {90, 3}, {120, 9}}}
	bridgeCounterDrops(counters)
	if got := fmt.Sprint(counters[key]); got != "[[0 50] [30 53] [90 59] [120 65]]" {
		t.Errorf("got %s", got)
	}
}

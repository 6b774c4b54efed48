package prometheus

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const ourUID, theirUID = "0a1b2c3d-0000-4000-8000-000000000001", "0a1b2c3d-0000-4000-8000-000000000002"

// sample parses a series written as "part value label=value ...".
func sample(t *testing.T, text string) *model.Sample {
	s := &model.Sample{Metric: model.Metric{"container": "app"}}
	fields := strings.Fields(text)
	s.Metric[partLabel] = model.LabelValue(fields[0])
	if _, err := fmt.Sscan(fields[1], &s.Value); err != nil {
		t.Fatal(err)
	}
	for _, field := range fields[2:] {
		label, value, _ := strings.Cut(field, "=")
		s.Metric[model.LabelName(label)] = model.LabelValue(value)
	}
	return s
}

func TestTheClustersLabelsAreFoundFromItsPods(t *testing.T) {
	const nodeLabels = " kubernetes_io_hostname=n1 capacity=spot"
	systemd := "id=/kubepods-pod" + strings.ReplaceAll(ourUID, "-", "_") + ".slice/c"
	for name, c := range map[string]struct {
		series []string
		want   string
	}{
		"a store of one cluster":  {[]string{"usage 9 pod=db-0 job=kubelet node=n1", "state 1 pod=db-0 node=n1"}, "[]"},
		"a label of the workload": {[]string{"usage 9 pod=db-0 workload=db", "state 1 pod=db-0 workload=db"}, "[]"},
		"a name that says so":     {[]string{"usage 9 pod=db-0 k8s.cluster.name=a"}, `[k8s.cluster.name="a"]`},
		"a label that kube-state-metrics has too": {
			[]string{"usage 9 pod=db-0 site=a source=cadvisor", "state 1 pod=db-0 site=a source=ksm"}, `[site=~"a|"]`,
		},
		"a label that kube-state-metrics lacks": {
			[]string{"usage 9 pod=db-0 cluster=a.b", "state 1 pod=db-0"}, `[cluster=~"a\\.b|"]`,
		},
		"a label in which other pods differ": {
			[]string{"usage 9 pod=db-0 site=a", "strangers 9 pod=db-7 site=b"}, `[site="a"]`,
		},
		"a label that only other pods have": {[]string{"usage 9 pod=db-0", "strangers 9 pod=db-7 site=b"}, `[site=""]`},
		"the labels of a node": {
			[]string{"usage 9 pod=db-0" + nodeLabels, "strangers 9 pod=db-7 capacity=reserved"}, "[]",
		},
		"two replicas of a scraper": {
			[]string{"usage 900 pod=db-0 ha=a cluster=c", "usage 910 pod=db-0 ha=b cluster=c"}, `[cluster="c"]`,
		},
		"a namesake with another UID": {
			[]string{"usage 9 pod=db-0 site=a " + systemd, "usage 9 pod=db-0 site=b id=/kubepods/pod" + theirUID},
			`[site="a"]`,
		},
		"a namesake on another node": {
			[]string{"usage 9 pod=db-0 site=a node=n1", "usage 9 pod=db-0 site=b node=n2"}, `[site="a"]`,
		},
		"a namesake that nothing tells apart": {
			[]string{"usage 900 pod=db-0 site=a", "usage 9000 pod=db-0 site=b"}, "--prometheus-match site=NAME",
		},
		"only a namesake": {
			[]string{"usage 9 pod=db-0 id=/kubepods/pod" + theirUID}, "other UIDs, so they are from another cluster",
		},
	} {
		var vector model.Vector
		for _, text := range c.series {
			vector = append(vector, sample(t, text))
		}
		pod := &snapshot.Pod{Key: snapshot.Key{Name: "db-0"}, UID: ourUID, Node: "n1", StartedAt: now.Add(-time.Hour)}
		cs, err := classifySeries(vector, []*snapshot.Pod{pod}, now)
		got := fmt.Sprint(err)
		if err == nil {
			var matchers []Matcher
			for _, label := range cs.clusterLabels() {
				matchers = append(matchers, label.matcher())
			}
			got = fmt.Sprint(matchers)
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAMatcherIsWrittenAsTheStoreWantsIt(t *testing.T) {
	for text, want := range map[string]string{
		`cluster=prod`:              `[cluster="prod"] [cluster="prod"]`,
		`k8s.cluster.name = "a\"b"`: `["k8s.cluster.name"="a\"b"] [k8s.cluster.name="a\"b"]`,
		`"a/b-c}"=~p.*`:             `["a/b-c}"=~"p.*"] [a\/b\-c\}=~"p.*"]`,
	} {
		m, err := ParseMatcher(text)
		store := Open(Server{Matchers: []Matcher{m}})
		quoted := store.matchers()
		store.unquotedLabels = true
		if got := fmt.Sprint(quoted, store.matchers()); got != want || err != nil {
			t.Errorf("%s: got %s and %v", text, got, err)
		}
	}
}

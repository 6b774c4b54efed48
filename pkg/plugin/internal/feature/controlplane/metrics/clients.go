package metrics

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// DumpPath is the API server's debug endpoint that lists the requests in API Priority and Fairness. Unlike the metrics,
// it names the clients.
const DumpPath = "/debug/api_priority_and_fairness/dump_requests"

// Clients counts the dumps in which each user has a request in flight. The zero value is ready to use.
type Clients struct {
	dumps int
	// hits counts, for each user, the dumps in which the user appears.
	hits map[string]int
	// calls counts, for each user, how often each call appears, such as "LIST pods".
	calls map[string]map[string]int
	// ownFlow is the flow schema of the plugin's own requests. Each dump reveals it, because a dump lists its own
	// request.
	ownFlow string
}

// Add counts the users in one dump. A dump is padded CSV, whose columns differ between Kubernetes versions.
func (c *Clients) Add(dump []byte) error {
	lines := strings.Split(string(dump), "\n")
	cells := func(line string) []string {
		row := strings.Split(line, ",")
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		return row
	}
	header := cells(lines[0])
	if !slices.Contains(header, "UserName") {
		return errors.New("its response is not a list of requests")
	}
	c.dumps++
	if c.hits == nil {
		c.hits, c.calls = map[string]int{}, map[string]map[string]int{}
	}
	seen := map[string]bool{}
	for _, line := range lines[1:] {
		row := cells(line)
		cell := func(name string) string {
			if i := slices.Index(header, name); i >= 0 && i < len(row) {
				return row[i]
			}
			return ""
		}
		user, verb := cell("UserName"), strings.ToUpper(cell("Verb"))
		switch {
		case cell("APIPath") == DumpPath:
			c.ownFlow = cell("FlowSchemaName")
		case user == "" || user == "<none>" || len(row) != len(header):
		default:
			if !seen[user] {
				seen[user] = true
				c.hits[user]++
			}
			if c.calls[user] == nil {
				c.calls[user] = map[string]int{}
			}
			c.calls[user][verb+" "+cmp.Or(cell("Resource"), cell("APIPath"))]++
		}
	}
	return nil
}

// AddTo adds the clients to the API server's process. It also subtracts the plugin's own requests, which are the dumps
// and one scrape, from their flow schema.
func (c *Clients) AddTo(process *snapshot.Process) {
	process.Dumps = c.dumps
	for _, user := range slices.Sorted(maps.Keys(c.hits)) {
		calls := c.calls[user]
		byCount := func(a, b string) int { return cmp.Compare(calls[a], calls[b]) }
		mostCommon := slices.MaxFunc(slices.Sorted(maps.Keys(calls)), byCount)
		process.Clients = append(process.Clients, snapshot.Client{User: user, Hits: c.hits[user], Call: mostCommon})
	}
	for i := range process.Flows {
		if flow := &process.Flows[i]; flow.Name == c.ownFlow {
			flow.Requests = max(0, flow.Requests-float64(c.dumps+1))
		}
	}
}

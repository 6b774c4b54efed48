package faults

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// casesAtOnce is higher than the number of cores, because a case with a hang or a sampling window mostly waits.
const casesAtOnce = 16

// Matrix holds the plugin under test and the means to start the server that it reads.
type Matrix struct {
	Plugin plugintest.Program
	// NewServer starts a healthy server. Every run of the plugin gets a new server.
	NewServer func(*testing.T, fakeapi.Encoding) *fakeapi.Server
	// Stable matches the JSON paths of the figures that must be the same in every run.
	Stable *regexp.Regexp
}

// faultCase is one run of a command, in which one endpoint has a fault. If broken is empty, the server is healthy.
type faultCase struct {
	Command
	encoding fakeapi.Encoding
	broken   Endpoint
	fault    Fault
}

// Run checks that the command reads exactly the endpoints in its table from a healthy server. It then runs the command
// once for each combination of endpoint and fault.
func (m Matrix) Run(t *testing.T, command Command) {
	var healthy outcome
	m.check(t, faultCase{Command: command}, func(got outcome) error {
		healthy = got
		return got.checkHealthy(command.Reads)
	})
	if t.Failed() {
		return
	}
	var group errgroup.Group
	group.SetLimit(casesAtOnce)
	for _, c := range faultCasesOf(command, healthy) {
		group.Go(func() error {
			t.Run(c.name(), func(t *testing.T) {
				m.check(t, c, func(got outcome) error { return got.checkLoss(c, healthy) })
			})
			return nil
		})
	}
	_ = group.Wait() // The cases report their failures to t.
}

func faultCasesOf(command Command, healthy outcome) (cases []faultCase) {
	for _, fault := range slices.Sorted(maps.Keys(causes)) {
		for _, endpoint := range slices.Sorted(maps.Keys(command.Reads)) {
			if fault == ExpiredToken && !healthy.paged(endpoint) {
				continue
			}
			cases = append(cases, faultCase{command, fakeapi.Protobuf, endpoint, fault})
			if fault.sendsPartialBody() && healthy.askedForProtobuf(endpoint) {
				cases = append(cases, faultCase{command, fakeapi.JSON, endpoint, fault})
			}
		}
	}
	return cases
}

func (c faultCase) name() string {
	// Slashes are replaced, because "go test -run" would read a slash as the start of a subtest's name.
	return fmt.Sprintf("%s in %s at %s", c.fault, c.encoding, strings.ReplaceAll(string(c.broken), "/", "."))
}

// check runs a case and fails the test if verify returns an error. It retries with longer timeouts only if a timeout
// may have caused the failure, which takes a hang or a sampling window.
func (m Matrix) check(t *testing.T, c faultCase, verify func(outcome) error) {
	var problem error
	for _, timeout := range plugintest.IncreasingTimeouts() {
		got := m.run(t, c, timeout)
		problem = errors.Join(got.checkSafety(), verify(got))
		windowTooShort := c.UsesSampleWindow && got.timedOut()
		worthRetrying := c.fault == Hang || windowTooShort
		if problem == nil || !worthRetrying {
			break
		}
	}
	if problem != nil {
		t.Error(problem)
	}
}

func (m Matrix) run(t *testing.T, c faultCase, timeout time.Duration) outcome {
	server := m.NewServer(t, c.encoding)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, answer http.HandlerFunc) {
		if endpointOf(r.URL) == c.broken {
			answer = c.fault.handler(server, answer)
		}
		answer(w, r)
	})
	plugin := m.Plugin.With(server.Env(t)...)
	args := append(strings.Fields(c.Args), "--output=json")
	if c.UsesSampleWindow {
		args = append(args, "--sample="+timeout.String())
	}
	if c.fault == Hang {
		args = append(args, "--request-timeout="+timeout.String())
	} else {
		plugin = plugin.WithLongTimeout()
	}
	result := plugin.Run(t, args...)
	return outcome{Result: result, requests: server.Requests(), figures: figuresOf(result.Stdout, m.Stable)}
}

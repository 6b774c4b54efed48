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

// casesAtOnce is above the number of cores, because a case with a hang or a window mostly waits.
const casesAtOnce = 16

// Matrix is a plugin and the server that it reads.
type Matrix struct {
	Plugin plugintest.Program
	// NewServer starts a healthy server. Each run has its own.
	NewServer func(*testing.T, fakeapi.Encoding) *fakeapi.Server
	// Stable matches the JSON paths of figures that are the same in each run.
	Stable *regexp.Regexp
}

// trial is a command with one endpoint broken, or none.
type trial struct {
	Command
	encoding fakeapi.Encoding
	broken   Endpoint
	fault    Fault
}

// Try checks that the command reads what its table says, and then runs it for each endpoint and fault.
func (m Matrix) Try(t *testing.T, command Command) {
	var healthy outcome
	m.check(t, trial{Command: command}, func(got outcome) error {
		healthy = got
		return got.checkHealthy(command.Reads)
	})
	if t.Failed() {
		return
	}
	var group errgroup.Group
	group.SetLimit(casesAtOnce)
	for _, trial := range trialsOf(command, healthy) {
		group.Go(func() error {
			t.Run(trial.name(), func(t *testing.T) {
				m.check(t, trial, func(got outcome) error { return got.checkLoss(trial, healthy) })
			})
			return nil
		})
	}
	_ = group.Wait() // failures go to t
}

func trialsOf(command Command, healthy outcome) (trials []trial) {
	for _, fault := range slices.Sorted(maps.Keys(causes)) {
		for _, endpoint := range slices.Sorted(maps.Keys(command.Reads)) {
			if fault == ExpiredToken && !healthy.paged(endpoint) {
				continue
			}
			trials = append(trials, trial{command, fakeapi.Protobuf, endpoint, fault})
			if fault.passesObjects() && healthy.askedForProtobuf(endpoint) {
				trials = append(trials, trial{command, fakeapi.JSON, endpoint, fault})
			}
		}
	}
	return trials
}

func (tr trial) name() string {
	// A slash would start another level for "go test -run".
	return fmt.Sprintf("%s in %s at %s", tr.fault, tr.encoding, strings.ReplaceAll(string(tr.broken), "/", "."))
}

// check repeats a run only if a deadline may have spoiled it. Without a hang or a window, there is none.
func (m Matrix) check(t *testing.T, tr trial, judge func(outcome) error) {
	var problem error
	for _, wait := range plugintest.GrowingWaits() {
		got := m.run(t, tr, wait)
		problem = errors.Join(got.checkHarmless(), judge(got))
		windowTooShort := tr.Samples && got.timedOut()
		if problem == nil || tr.fault != Hang && !windowTooShort {
			break
		}
	}
	if problem != nil {
		t.Error(problem)
	}
}

func (m Matrix) run(t *testing.T, tr trial, wait time.Duration) outcome {
	server := m.NewServer(t, tr.encoding)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, answer http.HandlerFunc) {
		if endpointOf(r.URL) == tr.broken {
			answer = tr.fault.answer(server, answer)
		}
		answer(w, r)
	})
	plugin, args := m.Plugin.With(server.Env(t)...), append(strings.Fields(tr.Args), "--output=json")
	if tr.Samples {
		args = append(args, "--sample="+wait.String())
	}
	if tr.fault == Hang {
		args = append(args, "--request-timeout="+wait.String())
	} else {
		plugin = plugin.Patient()
	}
	result := plugin.Run(t, args...)
	return outcome{Result: result, requests: server.Requests(), figures: figuresOf(result.Stdout, m.Stable)}
}

package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// outcome is the result of one run of the plugin, with the requests that it sent.
type outcome struct {
	plugintest.Result
	requests []fakeapi.Request
	figures  figures
}

func (o outcome) endpointsRead() sets.Set[Endpoint] {
	endpoints := sets.New[Endpoint]()
	for _, r := range o.requests {
		endpoints.Insert(endpointOf(&r.URL))
	}
	return endpoints
}

func (o outcome) paged(endpoint Endpoint) bool {
	return slices.ContainsFunc(o.requests, func(r fakeapi.Request) bool {
		return endpointOf(&r.URL) == endpoint && r.URL.Query().Has("limit")
	})
}

func (o outcome) askedForProtobuf(endpoint Endpoint) bool {
	return slices.ContainsFunc(o.requests, func(r fakeapi.Request) bool {
		return endpointOf(&r.URL) == endpoint && strings.Contains(r.Header.Get("Accept"), runtime.ContentTypeProtobuf)
	})
}

func (o outcome) timedOut() bool { return plugintest.TimedOut.MatchString(o.Stdout + o.Stderr) }

func (o outcome) verdict() (verdict plugintest.Verdict, err error) {
	if o.Code != 0 || o.Stderr != "" {
		return verdict, fmt.Errorf("want an answer, got exit %d: %s", o.Code, o.Stderr)
	}
	err = json.Unmarshal([]byte(o.Stdout), &verdict)
	return verdict, err
}

// checkSafety returns an error if the plugin printed an escape character, or sent any request other than a GET or a
// port-forward.
func (o outcome) checkSafety() error {
	if strings.Contains(o.Stdout+o.Stderr, "\x1b") || strings.Contains(o.Stdout, `\u001b`) {
		return errors.New("a control character reached the output")
	}
	for _, r := range o.requests {
		if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/portforward") {
			return fmt.Errorf("it sent %s", r)
		}
	}
	return nil
}

func (o outcome) checkHealthy(table Reads) error {
	if _, err := o.verdict(); err != nil {
		return err
	}
	if o.timedOut() || len(o.figures) == 0 {
		return fmt.Errorf("a healthy server gave a timeout, or no figures:\n%s", o.Stdout)
	}
	listed := sets.KeySet(table)
	return o.checkReads(listed, listed)
}

func (o outcome) checkReads(required, allowed sets.Set[Endpoint]) error {
	var problems []error
	for _, endpoint := range sets.List(o.endpointsRead().Difference(allowed)) {
		problems = append(problems, fmt.Errorf("read, but not in the table: %s", endpoint))
	}
	for _, endpoint := range sets.List(required.Difference(o.endpointsRead())) {
		problems = append(problems, fmt.Errorf("in the table, but not read: %s", endpoint))
	}
	return errors.Join(problems...)
}

// checkLoss returns an error if the outcome differs from what the table expects for the broken endpoint and its fault.
func (o outcome) checkLoss(c faultCase, healthy outcome) error {
	want := c.Reads[c.broken].forFault(c.fault)
	required := sets.New(want.fallbacks...).Insert(c.broken)
	reads := o.checkReads(required, sets.KeySet(c.Reads).Union(required))
	if want.errorAbout != "" {
		return errors.Join(reads, o.checkError(want, c.fault))
	}
	return errors.Join(reads, o.checkAnswer(want, c.fault, healthy))
}

func (o outcome) checkError(want Loss, fault Fault) error {
	if o.Code != 1 || o.Stdout != "" || strings.Count(o.Stderr, "\n") != 1 {
		return fmt.Errorf("want exit 1 with only one line of error, got exit %d: %s", o.Code, o.Stderr)
	}
	if !strings.Contains(o.Stderr, want.errorAbout) || !want.cause(fault).MatchString(o.Stderr) {
		return fmt.Errorf("want an error about %s that names its cause, got %s", want.errorAbout, o.Stderr)
	}
	return nil
}

func (o outcome) checkAnswer(want Loss, fault Fault, healthy outcome) error {
	got, err := o.verdict()
	if err != nil {
		return err
	}
	usual, _ := healthy.verdict() // checkHealthy has already checked for this error.
	newGaps := sets.New(got.Gaps...).Delete(usual.Gaps...)
	newFindings := findingIDs(got).Difference(findingIDs(usual))

	problems := []error{checkGaps(slices.Collect(maps.Keys(newGaps)), want.gaps, want.cause(fault))}
	if !strings.Contains(o.Stdout, want.wantText) {
		problems = append(problems, fmt.Errorf("the answer does not say %q", want.wantText))
	}
	if !newFindings.Equal(sets.New(want.findings...)) {
		problems = append(problems, fmt.Errorf("want new findings %q, got %q", want.findings, sets.List(newFindings)))
	}
	mayBeAbsent := len(want.gaps)+len(want.findings) > 0
	wantFigures := healthy.figures
	if got.Finding("hpa-no-metrics") != nil {
		// Without the metrics API, the HPA controller has no metrics either and keeps the current replica count, so the
		// desired count rightly differs from that of the healthy run.
		wantFigures = wantFigures.without("/desiredReplicas")
	}
	return errors.Join(append(problems, o.figures.check(wantFigures, mayBeAbsent))...)
}

func checkGaps(got []plugintest.Gap, want []string, cause *regexp.Regexp) error {
	subjects := sets.New[string]()
	namesCause := false
	for _, gap := range got {
		subjects.Insert(gap.What)
		namesCause = namesCause || cause.MatchString(gap.Why)
	}
	if !subjects.Equal(sets.New(want...)) {
		return fmt.Errorf("want new gaps %q, got %q", want, got)
	}
	if len(got) > 0 && !namesCause {
		return fmt.Errorf("no gap names the cause: %q", got)
	}
	return nil
}

func findingIDs(verdict plugintest.Verdict) sets.Set[string] {
	ids := sets.New[string]()
	for _, finding := range verdict.Findings {
		ids.Insert(finding.ID)
	}
	return ids
}

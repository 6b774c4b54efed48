package faults

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Endpoint is a path, and then any label selector, field selector or first metric of a PromQL query.
type Endpoint string

var metricName = regexp.MustCompile(`(container|kube)_\w+`)

func endpointOf(address *url.URL) Endpoint {
	query := address.Query()
	parts := []string{
		address.Path, query.Get("labelSelector"), query.Get("fieldSelector"), metricName.FindString(query.Get("query")),
	}
	return Endpoint(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "))
}

// Command is one table of the matrix.
type Command struct {
	Args string
	// Samples says that it measures over a window, whose length the matrix chooses.
	Samples bool
	// Reads has all that it reads from a healthy server, and nothing else.
	Reads Reads
}

// Reads says what the loss of each endpoint gives.
type Reads map[Endpoint]Loss

// And returns the endpoints of both.
func (r Reads) And(more Reads) Reads {
	both := maps.Clone(r)
	maps.Copy(both, more)
	return both
}

// Loss is what a run gives when one endpoint fails.
type Loss struct {
	// errorAbout is set if the run fails.
	errorAbout string
	gaps       []string
	findings   []string
	fallbacks  []Endpoint
	words      string
	exceptions map[Fault]Loss
}

// Essential is exit code 1, and one line of error that names the subject.
func Essential(subject string) Loss { return Loss{errorAbout: subject} }

// Gap is an answer with exactly these gaps, by their "what", beyond those of a healthy run.
func Gap(what ...string) Loss { return Loss{gaps: what} }

// NoGap is an answer with every figure and no new gap. The argument tells the table's reader why that is right.
func NoGap(string) Loss { return Loss{} }

// Finds adds findings that a healthy run does not have. No others may appear.
func (l Loss) Finds(ids ...string) Loss {
	l.findings = ids
	return l
}

// ThenReads adds endpoints that are read only after this loss.
func (l Loss) ThenReads(fallbacks ...Endpoint) Loss {
	l.fallbacks = fallbacks
	return l
}

// AlwaysThenReads is like ThenReads, but also adds to the faults that have a result of their own.
func (l Loss) AlwaysThenReads(fallbacks ...Endpoint) Loss {
	exceptions := map[Fault]Loss{}
	for fault, exception := range l.exceptions {
		exceptions[fault] = exception.AlwaysThenReads(fallbacks...)
	}
	l.exceptions, l.fallbacks = exceptions, slices.Concat(l.fallbacks, fallbacks)
	return l
}

// Saying adds words that the output must have. They stand in for the usual words for the fault.
func (l Loss) Saying(words string) Loss {
	l.words = words
	return l
}

// But gives one fault another result.
func (l Loss) But(fault Fault, instead Loss) Loss {
	exceptions := map[Fault]Loss{fault: instead}
	maps.Copy(exceptions, l.exceptions)
	l.exceptions = exceptions
	return l
}

// After adds an endpoint that is read only after one fault, which gives the same result as before.
func (l Loss) After(fault Fault, fallback Endpoint) Loss {
	exceptions := map[Fault]Loss{}
	maps.Copy(exceptions, l.exceptions)
	exceptions[fault] = l.by(fault).ThenReads(fallback)
	l.exceptions = exceptions
	return l
}

// cause matches the reason that the error or a gap must give.
func (l Loss) cause(fault Fault) *regexp.Regexp {
	if l.words != "" {
		return regexp.MustCompile(regexp.QuoteMeta(l.words))
	}
	return causes[fault]
}

func (l Loss) by(fault Fault) Loss {
	if exception, ok := l.exceptions[fault]; ok {
		return exception
	}
	return l
}

package faults

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Endpoint identifies a request. It consists of the URL path, followed by the label selector, the field selector and
// the first metric name of the PromQL query, where the request has them. Spaces separate the parts.
type Endpoint string

var metricName = regexp.MustCompile(`(container|kube)_\w+`)

func endpointOf(address *url.URL) Endpoint {
	query := address.Query()
	parts := []string{
		address.Path, query.Get("labelSelector"), query.Get("fieldSelector"), metricName.FindString(query.Get("query")),
	}
	return Endpoint(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "))
}

// Command is a command line of the plugin, with its table of expected results.
type Command struct {
	Args string
	// UsesSampleWindow is true if the command measures over a window. The matrix then sets --sample.
	UsesSampleWindow bool
	// Reads lists exactly the endpoints that the command reads from a healthy server.
	Reads Reads
}

// Reads maps each endpoint to the expected result when that endpoint fails.
type Reads map[Endpoint]Loss

// And returns the union of the two tables. If both have an endpoint, the entry in more wins.
func (r Reads) And(more Reads) Reads {
	both := maps.Clone(r)
	maps.Copy(both, more)
	return both
}

// Loss is the expected result of a run in which one endpoint fails.
type Loss struct {
	// errorAbout is text that the error message must contain. It is empty if the run must succeed.
	errorAbout string
	gaps       []string
	findings   []string
	fallbacks  []Endpoint
	wantText   string
	exceptions map[Fault]Loss
}

// Essential expects exit code 1 and one line of error that contains the subject.
func Essential(subject string) Loss { return Loss{errorAbout: subject} }

// Gap expects a report that has exactly these gaps in addition to those of a healthy run. Each gap is identified by its
// "what" field.
func Gap(what ...string) Loss { return Loss{gaps: what} }

// NoGap expects a report with every figure and no new gap. The argument only tells the reader of the table why that is
// correct.
func NoGap(string) Loss { return Loss{} }

// Finds expects these findings in addition to those of a healthy run. No other new findings may appear.
func (l Loss) Finds(ids ...string) Loss {
	l.findings = ids
	return l
}

// ThenReads expects the plugin to read these fallback endpoints, which it does not read from a healthy server.
func (l Loss) ThenReads(fallbacks ...Endpoint) Loss {
	l.fallbacks = fallbacks
	return l
}

// AlwaysThenReads is like ThenReads, but also adds the endpoints to the exceptions that But and After have set.
func (l Loss) AlwaysThenReads(fallbacks ...Endpoint) Loss {
	exceptions := map[Fault]Loss{}
	for fault, exception := range l.exceptions {
		exceptions[fault] = exception.AlwaysThenReads(fallbacks...)
	}
	l.exceptions = exceptions
	l.fallbacks = slices.Concat(l.fallbacks, fallbacks)
	return l
}

// Saying expects the output to contain the text. The text replaces the usual pattern for the cause of the fault.
func (l Loss) Saying(text string) Loss {
	l.wantText = text
	return l
}

// But sets an exception: for this one fault, a different result is expected.
func (l Loss) But(fault Fault, instead Loss) Loss {
	exceptions := map[Fault]Loss{fault: instead}
	maps.Copy(exceptions, l.exceptions)
	l.exceptions = exceptions
	return l
}

// After expects the plugin to read a fallback endpoint after this one fault. The rest of the expected result stays the
// same.
func (l Loss) After(fault Fault, fallback Endpoint) Loss {
	exceptions := map[Fault]Loss{}
	maps.Copy(exceptions, l.exceptions)
	exceptions[fault] = l.forFault(fault).ThenReads(fallback)
	l.exceptions = exceptions
	return l
}

// cause returns the pattern that the error, or the reason of a gap, must match.
func (l Loss) cause(fault Fault) *regexp.Regexp {
	if l.wantText != "" {
		return regexp.MustCompile(regexp.QuoteMeta(l.wantText))
	}
	return causes[fault]
}

// forFault returns the expected result for one fault, which is its exception if it has one.
func (l Loss) forFault(fault Fault) Loss {
	if exception, ok := l.exceptions[fault]; ok {
		return exception
	}
	return l
}

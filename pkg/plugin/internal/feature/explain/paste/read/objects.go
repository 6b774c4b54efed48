package read

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

const objectsFormat = "YAML or JSON"

// firstKeys are those with which an object starts.
var firstKeys = []string{"apiVersion", "kind", "items", "metadata"}

// readWholeObject reads an object that is intact, as -f would. Anything less is left to readLooseKey.
func (s *scanner) readWholeObject() int {
	word := s.at(0)
	if s.keyAt(0) == lastApplied {
		return s.skipJSON()
	}
	if !strings.HasSuffix(word, ":") || !slices.Contains(firstKeys, restored(strings.Trim(word, `":`), "apiVersion")) {
		return 0
	}
	start := int(s.bounds[s.cursor][0])
	if start < s.wholeFrom {
		return 0
	}
	var document string
	switch gap := s.gapBefore(0); {
	case word[0] == '"' && strings.Contains(gap, "{"):
		start -= len(gap) - strings.LastIndex(gap, "{")
		document, s.wholeFrom = jsonAt(s.text, start)
	case s.startsLine(0):
		document, s.wholeFrom = yamlAt(s.text, strings.LastIndex(s.text[:start], "\n")+1)
	default:
		return 0
	}
	// Tried apart first, so that an object that fails half way leaves nothing behind.
	trial := files.NewCollector("", snapshot.Given{})
	if document == "" || trial.AddDocuments([]byte(document)) != nil {
		return 0
	}
	s.endLoose()
	if unchecked := uncheckedIn(trial); len(unchecked) > 0 {
		s.Gap(unchecked[0].What, unchecked[0].Why, unchecked[0].Next)
		return 0 // its values may still have settings
	} else if !trial.UsedAny() {
		s.Gap("an object in "+objectsFormat, "it is of a kind that says nothing about CPU", "")
	} else if err := s.Objects.AddDocuments([]byte(document)); err != nil {
		s.Gap("an object in "+objectsFormat, err.Error(), "")
	} else {
		s.Recognise(objectsFormat)
	}
	if _, rest, rejected := strings.Cut(document, "enough"); rejected && strings.Contains(document, snapshot.OutOfCPU) {
		e := snapshot.Event{Object: snapshot.Ref{Kind: snapshot.PodKind.Kind}, Reason: snapshot.OutOfCPU}
		e.Message = strings.Join(strings.Fields(rest[:min(len(rest), longestWord)]), " ")
		s.Events = append(s.Events, found.Event{Event: e, Quoted: true})
	}
	s.line.used = true
	return s.wordsUpTo(s.wholeFrom)
}

// uncheckedIn has a gap for an object that makes pods without showing them, such as a HelmRelease.
func uncheckedIn(objects *files.Collector) []snapshot.Gap {
	if !objects.Empty() {
		return nil
	}
	_, _ = objects.Snapshot() // which closes its account, and cannot fail while it is empty
	return objects.Gaps()
}

// lastApplied holds JSON whose keys would pass for the object's own.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

func (s *scanner) skipJSON() int {
	start := int(s.bounds[s.cursor][1])
	opening := strings.IndexAny(s.text[start:min(start+longestWord, len(s.text))], `{["`)
	if opening < 0 || start < s.skippedTo {
		return 1
	}
	var value string
	if value, s.skippedTo = jsonAt(s.text, start+opening); value == "" {
		return 1
	}
	return s.wordsUpTo(s.skippedTo)
}

// jsonAt returns the value that starts at an offset, or nothing, and the offset up to which it looked.
func jsonAt(text string, start int) (string, int) {
	var value json.RawMessage
	err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return "", start + int(syntax.Offset)
	} else if err != nil {
		return "", len(text)
	}
	return string(value), start + len(value)
}

var (
	yamlLine = lazyregexp.New(`^(-( |$)|["']?[\w./-]+["']?:( |$))`)
	elision  = lazyregexp.New(`^(- )?(\.{2,}|[<\[(].*(\.\.\.|snip|omitted|redacted).*[>\])])$`)
	// headings always have keys below them. One that is no deeper parses, but means something else.
	headings = []string{
		"metadata:", "spec:", "template:", "resources:", "requests:", "limits:",
		"scaleTargetRef:", "resource:", "target:",
	}
)

// foldedAt is less than the width at which kubectl folds a long value onto the next line.
const foldedAt = 60

// yamlAt returns the document that starts at a line, without its indentation and elisions, and where it ends.
// It returns nothing for one whose own indentation has been lost.
func yamlAt(text string, start int) (document string, end int) {
	var out strings.Builder
	end = start
	margin, lastIndent, last := -1, 0, ""
	blank, flattened, hasKind := false, false, false
	// startsOther reports whether a line at the margin belongs to whatever follows the document.
	startsOther := func(content string) bool {
		if hasKind && strings.HasPrefix(content, "apiVersion:") {
			return strings.Contains(strings.ToLower(withFirstKeyRestored(out.String())), "apiversion:")
		}
		return content[0] < 'a' && !strings.HasPrefix(content, "- ")
	}
	for line := range strings.Lines(text[start:]) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if margin < 0 {
			margin = indent
		}
		head := content[:min(len(content), longestWord)]
		opensBlock := strings.ContainsAny(last[max(0, len(last)-2):], "|>")
		continues := indent > lastIndent && (!blank || len(last) > foldedAt || opensBlock)
		switch {
		case content == "":
			blank = true
		case content[0] == '#' && !strings.Contains(head, "kubectl"), elision().MatchString(head):
		case indent < margin, indent == margin && startsOther(content), !yamlLine().MatchString(head) && !continues:
			return unlessFlattened(out.String(), flattened), end
		default:
			out.WriteString(line[margin:])
			if yamlLine().MatchString(head) {
				flattened = flattened || slices.Contains(headings, last) && indent <= lastIndent
				hasKind = hasKind || indent == margin && strings.HasPrefix(content, "kind:")
				lastIndent, last = indent, content
			}
			blank = false
		}
		end += len(line)
	}
	return unlessFlattened(out.String(), flattened), end
}

func unlessFlattened(document string, flattened bool) string {
	if flattened {
		return ""
	}
	return withFirstKeyRestored(document)
}

func withFirstKeyRestored(document string) string {
	key, rest, hasKey := strings.Cut(document, ":")
	if !hasKey {
		return document
	}
	return restored(key, "apiVersion") + ":" + rest
}

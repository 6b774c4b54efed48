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

// firstKeys are the keys that an object can start with.
var firstKeys = []string{"apiVersion", "kind", "items", "metadata"}

// readCompleteObject reads a complete YAML or JSON object, as -f would. It leaves a damaged object to readLooseKey.
func (s *scanner) readCompleteObject() int {
	word := s.at(0)
	if s.keyAt(0) == lastApplied {
		return s.skipJSON()
	}
	key := restoreFirstChar(strings.Trim(word, `":`), "apiVersion")
	if !strings.HasSuffix(word, ":") || !slices.Contains(firstKeys, key) {
		return 0
	}
	start := int(s.bounds[s.cursor][0])
	if start < s.nextObjectFrom {
		return 0
	}
	var document string
	separator := s.separatorBefore(0)
	switch {
	case word[0] == '"' && strings.Contains(separator, "{"):
		start -= len(separator) - strings.LastIndex(separator, "{")
		document, s.nextObjectFrom = jsonAt(s.text, start)
	case s.startsLine(0):
		document, s.nextObjectFrom = yamlAt(s.text, strings.LastIndex(s.text[:start], "\n")+1)
	default:
		return 0
	}
	// The document goes into a scratch collector first, so that an object that fails halfway leaves nothing behind.
	scratch := files.NewCollector("", snapshot.Given{})
	if document == "" || scratch.AddDocuments([]byte(document)) != nil {
		return 0
	}
	s.endLoose()
	if unchecked := uncheckedGaps(scratch); len(unchecked) > 0 {
		s.AddGap(unchecked[0].What, unchecked[0].Why, unchecked[0].Next)
		return 0 // The object's values may still have settings, which readLooseKey can find.
	}
	if !scratch.UsedAny() {
		s.AddGap("an object in "+objectsFormat, "its kind has nothing to do with CPU", "")
	} else if err := s.Objects.AddDocuments([]byte(document)); err != nil {
		s.AddGap("an object in "+objectsFormat, err.Error(), "")
	} else {
		s.Recognise(objectsFormat)
	}
	// The status of a pod that the kubelet rejected has the message "Node didn't have enough resource".
	if _, rest, rejected := strings.Cut(document, "enough"); rejected && strings.Contains(document, snapshot.OutOfCPU) {
		e := snapshot.Event{Object: snapshot.Ref{Kind: snapshot.PodKind.Kind}, Reason: snapshot.OutOfCPU}
		e.Message = strings.Join(strings.Fields(rest[:min(len(rest), longestWord)]), " ")
		s.Events = append(s.Events, found.Event{Event: e, Quoted: true})
	}
	s.line.used = true
	return s.wordsUpTo(s.nextObjectFrom)
}

// uncheckedGaps returns the gaps for objects that create pods without showing them, such as a HelmRelease.
func uncheckedGaps(objects *files.Collector) []snapshot.Gap {
	if !objects.Empty() {
		return nil
	}
	// Snapshot is called only because it completes the gaps. It cannot fail on an empty collector.
	_, _ = objects.Snapshot()
	return objects.Gaps()
}

// lastApplied is an annotation that holds JSON, whose keys could be mistaken for the object's own keys.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// skipJSON returns how many words the key at the cursor and its JSON value cover, or 1 if the value does not parse.
func (s *scanner) skipJSON() int {
	start := int(s.bounds[s.cursor][1])
	opening := strings.IndexAny(s.text[start:min(start+longestWord, len(s.text))], `{["`)
	if opening < 0 || start < s.skippedTo {
		return 1
	}
	var value string
	value, s.skippedTo = jsonAt(s.text, start+opening)
	if value == "" {
		return 1
	}
	return s.wordsUpTo(s.skippedTo)
}

// jsonAt returns the JSON value that starts at a byte offset, or "" if it does not parse. It also returns the offset up
// to which it read.
func jsonAt(text string, start int) (string, int) {
	var value json.RawMessage
	err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return "", start + int(syntax.Offset)
	}
	if err != nil {
		return "", len(text)
	}
	return string(value), start + len(value)
}

var (
	yamlLine = lazyregexp.New(`^(-( |$)|["']?[\w./-]+["']?:( |$))`)
	elision  = lazyregexp.New(`^(- )?(\.{2,}|[<\[(].*(\.\.\.|snip|omitted|redacted).*[>\])])$`)
	// headings are keys that always have nested keys. If the next key is not indented further, the YAML still parses
	// but means something else.
	headings = []string{
		"metadata:", "spec:", "template:", "resources:", "requests:", "limits:",
		"scaleTargetRef:", "resource:", "target:",
	}
)

// wrapWidth is a little less than the width at which kubectl wraps a long value onto the next line.
const wrapWidth = 60

// yamlAt returns the YAML document that starts at a byte offset, and the offset of its end. It removes the left margin,
// and lines such as "..." that mark an omission. It returns "" if the document has lost its indentation.
func yamlAt(text string, start int) (document string, end int) {
	var out strings.Builder
	end = start
	margin, lastIndent, last := -1, 0, ""
	blank, flattened, hasKind := false, false, false
	// A line at the margin ends the document if it is a second apiVersion, or does not look like a key or a list item.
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
		continues := indent > lastIndent && (!blank || len(last) > wrapWidth || opensBlock)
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
	return restoreFirstChar(key, "apiVersion") + ":" + rest
}

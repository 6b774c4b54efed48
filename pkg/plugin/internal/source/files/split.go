package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// split iterates over the documents in a stream of JSON values or YAML. It stops after the first error.
func split(file string, text []byte, aliases *aliasBudget) iter.Seq2[document, error] {
	text = withoutLogs(withoutCodeFence(text))
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 || trimmed[0] != '{' && trimmed[0] != '[' {
		return splitYAML(file, text, aliases)
	}
	documents, err := splitJSON(file, text)
	opensWithKey := bytes.HasPrefix(bytes.TrimSpace(trimmed[1:]), []byte(`"`))
	if err != nil && (!opensWithKey || bytes.Contains(text, []byte("\n---"))) {
		return splitYAML(file, text, aliases) // YAML in flow style also starts with a brace.
	}
	return func(yield func(document, error) bool) {
		for _, d := range documents {
			if !yield(d, nil) {
				return
			}
		}
		if err != nil {
			yield(document{}, err)
		}
	}
}

var newline = []byte("\n")

// withoutCodeFence removes the Markdown code fence around text that was copied from a chat. It preserves line numbers.
func withoutCodeFence(text []byte) []byte {
	fence := []byte("```")
	if !bytes.HasPrefix(bytes.TrimSpace(text), fence) {
		return text
	}
	before, inside, _ := bytes.Cut(text, fence)
	_, inside, _ = bytes.Cut(inside, newline)
	return slices.Concat(before, newline, bytes.TrimSuffix(bytes.TrimRight(inside, " \t\r\n"), fence))
}

// withoutLogs replaces with blank lines the pod logs that "kubectl cluster-info dump" prints between its lists.
func withoutLogs(text []byte) []byte {
	var kept []byte
	for {
		before, log, found := bytes.Cut(text, []byte("\n==== START logs for "))
		if !found && kept == nil {
			return text
		}
		kept = append(kept, before...)
		if !found {
			return kept
		}
		log, text, _ = bytes.Cut(log, []byte("==== END logs for "))
		if end := bytes.Index(text, newline); end >= 0 {
			text = text[end:]
		} else {
			text = nil
		}
		kept = append(kept, bytes.Repeat(newline, 1+bytes.Count(log, newline))...)
	}
}

func splitJSON(file string, text []byte) (documents []document, _ error) {
	line, counted := 1, 0
	at := func(start int, data []byte) document {
		line += bytes.Count(text[counted:start], newline)
		counted = start
		return document{data: data, Place: snapshot.Place{File: file, Line: line}}
	}
	// A single value is returned as it is, because a json.Decoder would copy a large snapshot twice.
	if trimmed := bytes.TrimSpace(text); json.Valid(trimmed) {
		return []document{at(bytes.IndexAny(text, "{["), trimmed)}, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		var data json.RawMessage
		err := decoder.Decode(&data)
		switch {
		case errors.Is(err, io.EOF):
			return documents, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("the JSON is cut off")
		case err != nil:
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				before := text[:min(syntax.Offset, int64(len(text)))]
				return nil, fmt.Errorf("JSON line %d: %w", 1+bytes.Count(before, newline), err)
			}
			return nil, err
		}
		documents = append(documents, at(int(decoder.InputOffset())-len(data), data))
	}
}

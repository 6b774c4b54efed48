package files_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	texts, err := files.ReadTexts([]string{path}, nil, 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	return []byte(texts[0])
}

// The files in testdata were written by --save, and must never be edited. Each version of the format has its own files.
func TestEachFormatVersionOpensWhole(t *testing.T) {
	paths, err := filepath.Glob("testdata/v*.json.gz")
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples: ", err)
	}
	for _, path := range paths {
		facts, err := files.Read(files.Input{Paths: []string{path}})
		if err != nil {
			t.Fatal(err)
		}
		again := filepath.Join(t.TempDir(), "again.json")
		if err := files.Save(again, facts); err != nil {
			t.Fatal(err)
		}
		var want, got any
		err = errors.Join(json.Unmarshal(readFile(t, path), &want), json.Unmarshal(readFile(t, again), &got))
		if err != nil {
			t.Fatal(err)
		}
		byMigration := func(key string, _ any) bool { return key == "source" || key == "objectOrigin" }
		added := cmpopts.IgnoreMapEntries(byMigration)
		if diff := cmp.Diff(want, got, added); diff != "" {
			t.Errorf("%s lost or changed (-saved +read):\n%s", path, diff)
		}
	}
}

// FuzzRead runs every input that Read accepts through each analysis and view, because those assume that their input is
// valid.
func FuzzRead(f *testing.F) {
	f.Add(readFile(f, "testdata/v1-since.json.gz"))
	f.Add(readFile(f, "testdata/v1-hpa-past.json.gz"))
	f.Add(readFile(f, "testdata/v1-watch.json.gz"))
	f.Add(readFile(f, "testdata/v1-control-plane.json.gz"))
	f.Add(readFile(f, "../../../../../test/cli/testdata/shop.yaml"))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := files.Input{Paths: []string{files.Stdin}, Stdin: bytes.NewReader(data), Namespace: "default"}
		facts, err := files.Read(in)
		if err != nil {
			return
		}
		index := snapshot.NewIndex(facts)
		show := func(v view.View, r *report.Report) {
			_, err := json.Marshal(r)
			writeErr := text.Write(io.Discard, v, r, view.Options{Wide: true}, text.Screen{})
			if err := errors.Join(err, writeErr); err != nil {
				t.Fatal(err)
			}
		}
		change := &setting.Change{Load: new(3.0), Replicas: new(int32(3))}
		for _, req := range []request.Request{{Window: request.Window{Since: time.Hour}}, {WhatIf: change}} {
			analyzer := analysis.Analyzer{Request: req}
			if r, err := analyzer.Pods(index, snapshot.GroupPods(nil, facts.Pods)); err == nil {
				show(view.Pods, r)
			}
			if r, err := analyzer.HPAs(index, facts.HPAs); err == nil {
				show(view.HPAs, r)
			}
		}
		analyzer := analysis.Analyzer{Request: request.Request{NodeBudget: new(int64(1))}}
		show(view.Nodes, analyzer.Nodes(index, facts.Nodes))
	})
}

package plugin

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

const schemaPath = "../../docs/report.schema.json"

// reportSchema returns the JSON Schema of a report, with the comments of its types as descriptions.
func reportSchema(t *testing.T, allowsNewFields bool) []byte {
	t.Helper()
	reflector := jsonschema.Reflector{AllowAdditionalProperties: allowsNewFields, Anonymous: true}
	const module = "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin"
	if err := reflector.AddGoComments(module, "internal/report", jsonschema.WithFullComment()); err != nil {
		t.Fatal(err)
	}
	for name, comment := range reflector.CommentMap {
		reflector.CommentMap[name] = strings.Join(strings.Fields(comment), " ")
	}
	schema := reflector.Reflect(&report.Report{})
	// The reflector takes the fields of an embedded pointer as required, although they are absent if it is nil.
	for _, name := range []string{"Totals", "Group"} {
		sum := schema.Definitions[name]
		sum.Required = slices.DeleteFunc(sum.Required, func(field string) bool {
			return slices.Contains(schema.Definitions["MeanRequests"].Required, field)
		})
	}
	schema.Title = "The output of kubectl cpuwhy -o json"
	data, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return append(data, '\n')
}

// The published schema allows further fields, so that it also accepts the output of a later release.
func TestSchemaDoc(t *testing.T) {
	want := reportSchema(t, true)
	if *update {
		if err := os.WriteFile(schemaPath, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(got), string(want)); diff != "" {
		t.Errorf("docs/report.schema.json is out of date; run \"make docs\" (-file +types):\n%s", diff)
	}
}

func TestEachGoldenReportMatchesTheSchema(t *testing.T) {
	compiler := validator.NewCompiler()
	compiler.AssertFormat()
	strict, err := validator.UnmarshalJSON(bytes.NewReader(reportSchema(t, false)))
	if err == nil {
		err = compiler.AddResource("report.json", strict)
	}
	if err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("report.json")
	if schema.Validate(json.Number("1")) == nil {
		t.Fatal("the schema accepts anything")
	}

	paths, err := filepath.Glob("../../test/cli/testdata/golden/*/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no golden files: %v", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// A golden file ends with the standard error and the exit code, if there are any.
		stdout, _, _ := bytes.Cut(data, []byte("\n--- "))
		document, err := validator.UnmarshalJSON(bytes.NewReader(stdout))
		if err == nil {
			err = schema.Validate(document)
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// A view is drawn from a report alone, so a script can have all that a view shows only if no field is kept from it.
func TestEachFieldOfAReportIsInItsJSON(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch {
		case typ.Kind() == reflect.Pointer, typ.Kind() == reflect.Slice:
			visit(typ.Elem())
		case typ.Kind() == reflect.Struct && typ.PkgPath() != "time" && !seen[typ]:
			seen[typ] = true
			for field := range typ.Fields() {
				if tag := field.Tag.Get("json"); tag == "-" || tag == "" && !field.Anonymous {
					t.Errorf("%s.%s has no JSON name", typ, field.Name)
				}
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[report.Report]())
}

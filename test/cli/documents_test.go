package cli

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rawhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// parsedPage is what a browser makes of a document.
type parsedPage struct {
	elements, attributes []string
	// text is all of the text, and outsideCode is the part of it that a code host would scan for mentions.
	text, outsideCode string
}

// parseDocument parses the output of -o html, or renders that of -o markdown as a code host does and parses that.
func parseDocument(t *testing.T, format, output string) (page parsedPage) {
	t.Helper()
	if format == "markdown" {
		var rendered bytes.Buffer
		host := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rawhtml.WithUnsafe()))
		if err := host.Convert([]byte(output), &rendered); err != nil {
			t.Fatal(err)
		}
		output = rendered.String()
	}
	root, err := html.Parse(strings.NewReader(output))
	if err != nil {
		t.Fatal(err)
	}
	var text, outsideCode strings.Builder
	for node := range root.Descendants() {
		switch {
		case node.Type == html.ElementNode:
			page.elements = append(page.elements, node.Data)
			for _, attribute := range node.Attr {
				page.attributes = append(page.attributes, attribute.Key)
			}
		case node.Type == html.TextNode && node.Parent.Data != "style":
			text.WriteString(node.Data)
			if node.Parent.Data != "code" {
				outsideCode.WriteString(node.Data + " ")
			}
		}
	}
	page.text, page.outsideCode = strings.Join(strings.Fields(text.String()), " "), outsideCode.String()
	return page
}

// hostileScene has a pod's name in a table, a sentence and a chart's list, and its container's name in advice. A
// condition's message becomes an event.
const hostileScene = `
apiVersion: cpuwhy/v1
kind: Snapshot
capturedAt: 2026-03-01T12:00:00Z
context: TEXT
workloads:
  - {name: api, namespace: demo, group: apps, kind: Deployment, replicas: 1, selector: app=api,
     rollout: {refused: {status: "True", message: TEXT}}}
pods:
  - {name: TEXT, namespace: demo, phase: Running, startedAt: 2026-03-01T10:00:00Z,
     labels: {app: api, pod-template-hash: 7f}, owner: {group: apps, kind: ReplicaSet, name: api-7f},
     containers: [{name: TEXT, role: app, requestMillicores: 100, limitMillicores: 500}],
     usage: [{time: 2026-03-01T11:59:50Z, windowSeconds: 15, containers: [{name: TEXT, nanocores: 490000000}]}]}
history:
  from: 2026-03-01T11:57:00Z
  to: 2026-03-01T12:00:00Z
  stepSeconds: 60
  subjects:
    - {namespace: demo, group: apps, kind: Deployment, name: api, runs: [{pod: TEXT, container: TEXT,
       readings: [[1772366220, 900], [1772366280, 929], [1772366340, 958], [1772366400, 987]]}]}
`

func hostileDocument(t *testing.T, format, text string) parsedPage {
	t.Helper()
	quoted, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	scene := strings.ReplaceAll(hostileScene, "TEXT", string(quoted))
	return parseDocument(t, format, plugin.WithStdin(scene).Text(t, "pod", "-f", "-", "-o", format))
}

func TestTextFromAClusterStaysTextInADocument(t *testing.T) {
	t.Parallel()
	withoutCode := func(elements []string) []string {
		return slices.DeleteFunc(elements, func(name string) bool { return name == "code" })
	}
	active := regexp.MustCompile(`@\w|#\d|://|:smile:`)
	for _, format := range []string{"markdown", "html"} {
		harmless := hostileDocument(t, format, "harmless")
		occurrences := strings.Count(harmless.text, "harmless")
		if occurrences < 6 {
			t.Fatalf("%s has the text only %d times: %s", format, occurrences, harmless.text)
		}
		harmless.elements = withoutCode(harmless.elements)
		for _, text := range []string{
			"<script>alert(1)</script>", `"><img src=x onerror=alert(1)>`, "</title></style></svg><b>", "&lt;b&gt;",
			"`a`", "``` b", "a`@b`", "a|b", `a\|b`, "|@a|", "@oncall", "ping @org/team, see #12",
			"[a](https://example.com)", "![a](x)", "www.example.com", "**a** _b_ ~~c~~", `a\`, ":smile:", "$a$",
			"# a", "- a", "1. a", "---", "> a", "{{.Title}}",
		} {
			got := hostileDocument(t, format, text)
			if n := strings.Count(got.text, text); n < occurrences {
				t.Errorf("%s shows %q only %d times of %d: %s", format, text, n, occurrences, got.text)
			}
			if !slices.Equal(withoutCode(got.elements), harmless.elements) ||
				!slices.Equal(got.attributes, harmless.attributes) {
				t.Errorf("%q changes the elements of %s to %v", text, format, got.elements)
			}
			if format == "markdown" && active.MatchString(got.outsideCode) {
				t.Errorf("a code host would act on %q in: %s", text, got.outsideCode)
			}
		}
	}
}

// TestEachViewIsADocument runs every golden case in both formats. Each document must open with the answer, keep each
// command whole, and load nothing.
func TestEachViewIsADocument(t *testing.T) {
	t.Parallel()
	for command, cases := range goldenCases {
		for _, c := range cases {
			if strings.Contains(c.args, "-o ") || strings.Contains(c.args, "--fail-on") {
				continue
			}
			t.Run(command+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				checkDocuments(t, strings.Fields(command+" "+inputDirs.Replace(c.args)))
			})
		}
	}
}

func checkDocuments(t *testing.T, args []string) {
	asText := plugin.Run(t, args...)
	if asText.Code != 0 {
		return
	}
	paragraphs := strings.Split(asText.Stdout, "\n\n")
	if strings.HasPrefix(asText.Stdout, "Demo: ") || strings.HasPrefix(asText.Stdout, "From a file: ") {
		paragraphs = paragraphs[1:]
	}
	wanted := []string{strings.Join(strings.Fields(paragraphs[0]), " ")}
	for _, match := range regexp.MustCompile(`(?m)^ {12}(kubectl .*)$`).FindAllStringSubmatch(asText.Stdout, -1) {
		wanted = append(wanted, match[1])
	}
	for _, format := range []string{"markdown", "html"} {
		page := parseDocument(t, format, plugin.Text(t, slices.Concat(args, []string{"-o", format})...))
		plugintest.Contains(t, page.text, wanted...)
		for _, loads := range []string{"script", "link", "img", "iframe", "a", "src", "href"} {
			if slices.Contains(page.elements, loads) || slices.Contains(page.attributes, loads) {
				t.Errorf("%s has %s", format, loads)
			}
		}
	}
}

func TestAnHTMLReportHasThreeChartsWithRolloutsAndScalings(t *testing.T) {
	t.Parallel()
	page := parseDocument(t, "html", plugin.Text(t, "--demo", "slow-start", "--since=6m", "-o", "html"))
	plugintest.Contains(t, page.text, "Usage of the busiest pod", "Throttled periods", "Replicas",
		"a rollout of revision 2 began", "scaled from 1 to 2", "Irix", "Solaris")
}

func TestADocumentIsWrittenOnceAndWhole(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"markdown", "html"} {
		plugin.Fails(t, []string{"pod", "-w", "-o", format}, "--watch cannot go with -o "+format)
		plugin.Fails(t, []string{"pod", "--demo", "--no-headers", "-o", format}, "--no-headers cannot go with")
		plugintest.Contains(t, plugin.Text(t, "pod", "--demo", "-l", "app=none", "-o", format), "No pods found.")
	}
}

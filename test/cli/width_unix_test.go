//go:build unix

package cli

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const longName = "kube-prometheus-stack-prometheus-node-exporter-with-a-tail"

func shownAt(t *testing.T, columns int, args string) string {
	t.Helper()
	cmd := plugin.With("NO_COLOR=1").Command(t.Context(), strings.Fields(args)...)
	cmd.Stdin = nil
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: uint16(columns)})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // Reading a terminal fails once the process has exited.
	text := strings.ReplaceAll(string(shown), "\r\n", "\n")
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%s: %v\n%s", args, err, text)
	}
	return text[strings.LastIndex(text, "\r")+1:] // The answer overwrites the progress line.
}

func longNameFileFlag(t *testing.T) string {
	t.Helper()
	return " -f " + tempFile(t, "long.yaml",
		shopWith(t, "api-7f-", longName+"-", "name: api,", "name: "+longName+",", "name: api}", "name: "+longName+"}",
			"name: api-7f,", "name: "+longName+"-7f,", "shop", "observability-platform-production"))
}

func checkWidth(t *testing.T, args, text string, columns int) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		isCommand := strings.HasPrefix(line, "            kubectl ")
		isOneWord := !strings.Contains(line, " ")
		if utf8.RuneCountInString(line) > columns && !isCommand && !isOneWord {
			t.Errorf("%s: %q is wider than %d", args, line, columns)
		}
	}
}

func TestOnlyACommandIsWiderThanTheTerminal(t *testing.T) {
	t.Parallel()
	var runs []string
	for _, source := range []string{" --demo", longNameFileFlag(t)} {
		for _, args := range []string{"pod -A", "pod -A --containers", "hpa -A", "node", "pod --what-if=load=2"} {
			runs = append(runs, args+source, args+" -o wide"+source)
		}
	}
	runs = append(runs, "control-plane --demo -o wide", "slow-start --demo",
		"hpa steady --demo --since=1h --what-if=min=3")
	for _, columns := range []int{50, 80, 120} {
		for _, args := range runs {
			checkWidth(t, args, shownAt(t, columns, args), columns)
		}
	}
}

func TestALongNameStaysWhole(t *testing.T) {
	t.Parallel()
	args := "deploy/" + longName + longNameFileFlag(t)
	row := regexp.MustCompile(`(?m)^` + longName + `-b(\s+)340m +85%`)
	piped := plugin.Text(t, strings.Fields(args)...)
	checkWidth(t, args, piped, 80)
	for text, onOneLine := range map[string]bool{shownAt(t, 70, args): false, shownAt(t, 120, args): true} {
		if match := row.FindStringSubmatch(text); match == nil || strings.Contains(match[1], "\n") == onOneLine {
			t.Errorf("want its row on one line: %t, got:\n%s", onOneLine, text)
		}
	}
	plugintest.Contains(t, piped, longName+"-b 340m 85%")
}

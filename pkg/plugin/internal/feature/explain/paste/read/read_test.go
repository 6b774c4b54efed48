package read_test

import (
	"os"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/pastetest"
)

var is, run = pastetest.Is, pastetest.Run

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryLineIsAccountedFor(t *testing.T) {
	const header, row = "NAME CPU(cores) MEMORY(bytes)\n", "web-0 40m 9Mi\n"
	run(t,
		is("a damaged row", header+"web-1 4Om 9Mi\n"+row, "leaves out line 2, which could not be read", "Line 2: "),
		is("runs of lines", row+"\n1.5 2.5\n2.5 3.5\n3.5 4.5\n\n7 8\n", "lines 3 to 5 and 7, which could not be read"),
		is("a break in HTML is no line", "a<br>b<br>"+row+"1.5 2.5\n", "line 2, which could not be read"),
		is("on a joined line", "see "+header[:len(header)-1]+" web-0 40m 9Mi we/b/1 70m 9Mi",
			"line 1, which could not be read"),
		is("commands", "$ mpstat 1 1\nsleep 5\n"+row, "web-0 uses 40m"),
		is("prose with figures", "It had 3 pods at 95% for about 10 minutes.\n\n"+row+"CPU 很高 95%\n", "web-0 uses 40m"),
		is("settings of other things", row+"\nport: 8080\nmemory: 512Mi\nStart Time: 03 May 2025\n", "web-0 uses 40m"),
		is("a CPU setting of something else", row+"\nhard:\n  cpu: 500m\n", "line 4, which could not be read"),
		is("tables without CPU", row+"\nNAME READY UP-TO-DATE AVAILABLE AGE\nweb 1/1 1 1 16m\n", "web-0 uses 40m"),
		is("an unknown table is not kubectl top", "NAME CPU_REQ MEM_REQ\nweb-0 100m 128Mi\nweb-1 100m 128Mi\n",
			"^lines 2 and 3 could not be read"),
		is("nor are custom columns", "$ kubectl get pods -o custom-columns=A:.a,B:.b,C:.c --no-headers\n"+row,
			"line 2", "could not be read", "!uses 40m"),
		is("nor a row with more amounts", "web-0 100m 128Mi 500m 256Mi\n", "^line 1 could not be read"),
		is("an unknown table ends", "NAME CPU_REQ MEM_REQ\nweb-1 100m 128Mi\n\n"+row,
			"^Pod web-0 uses 40m", "line 2, which could not be read"),
		is("vmstat is no process", "Is the CPU busy?\n r b swpd free buff cache si so bi bo in cs us sy id wa st\n"+
			" 2 0 0 81234 1200 90000 0 0 5 9 120 300 3 1 96 0 0\n", "line 3, which could not be read", "!IRIX"),
	)
}

//go:build unix

package output

import (
	"bufio"
	"testing"

	"github.com/creack/pty"
)

func TestProgressIsCutAndClearedByColumns(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer terminal.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: 8}); err != nil {
		t.Fatal(err)
	}

	p := &Progress{Out: terminal}
	p.Show("数据库服务")
	p.Show("done.")

	got, err := bufio.NewReader(screen).ReadString('.')
	if want := "\r\r数据库\r      \rdone."; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

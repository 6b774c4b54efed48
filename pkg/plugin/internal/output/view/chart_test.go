package view

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func TestAnAxisHasAtLeastThreeTimes(t *testing.T) {
	// A fixed seed keeps the cases the same in every run.
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "Asia/Kathmandu", "Europe/Berlin"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for range 2000 {
			from := time.Unix(1_790_000_000+random.Int64N(365*86400), 0)
			// The lengths are spread evenly over their orders of magnitude, from a minute to 400 days.
			length := time.Duration(float64(time.Minute) * math.Pow(400*24*60, random.Float64()))
			c := Charts{TimeRange: report.TimeRange{From: from, To: from.Add(length)}, Clock: words.Clock{Zone: zone}}
			ticks := c.Ticks()
			if len(ticks) < 3 || len(ticks) > maxTicks+1 || ticks[0].Time.Before(c.From) {
				t.Fatalf("%s from %s in %s: got %v", length, from, name, ticks)
			}
		}
	}
}

func TestAChartIsScaledToItsData(t *testing.T) {
	c := &Chart{Format: words.Number, Values: []Value{{Figure: 40}, {Figure: 100}}}
	c.addLine(CeilingLine, "limit", new(151.0))
	c.addLine(RequestLine, "request", new(150.0))
	if top, drawn, above := c.Scale(); top != 150 || len(drawn) != 1 || above != "above the chart: limit 151" {
		t.Errorf("got %v, %v and %q", top, drawn, above)
	}
}

func TestAFootnoteExplainsOnlyColumnsThatShowAFigure(t *testing.T) {
	table := NewTable(
		Right("A").Explained("A is shown."),
		Right("B").Explained("B is hidden.").When(false),
		Right("C").Explained("C is empty."),
		Right("D").Explained("D is unknown."),
	)
	table.Add(Plain("1"), Plain("2"), Plain(None), Plain(Unknown))
	if got := table.Footnote(); got != "A is shown." {
		t.Errorf("got %q", got)
	}
}

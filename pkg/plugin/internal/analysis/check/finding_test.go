package check_test

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestASummaryNamesThePodOnlyIfItBeginsWithThePod(t *testing.T) {
	found := podFindings(fixture.New().Usage(800))
	aboutPod := withID(found, "above-request")[0].Figures.Describe().SummaryAbout("Pod a")
	if want := "Pod a uses 200% of its 400m request, which is allowed."; aboutPod != want {
		t.Errorf("got %q, want %q", aboutPod, want)
	}
	aboutContainer := withID(found, "near-limit")[0].Figures.Describe().SummaryAbout("Pod a")
	if !strings.HasPrefix(aboutContainer, "Container app uses 80%") {
		t.Errorf("got %q", aboutContainer)
	}
}

func TestAboveRequestIsLeftToTheAnswerUnlessThePodWasPasted(t *testing.T) {
	for origin, want := range map[snapshot.Origin]bool{snapshot.Live: true, snapshot.Pasted: false} {
		s := fixture.New().Usage(560).EachPod(func(pod *snapshot.Pod) { pod.Origin = origin })
		if got := withID(podFindings(s), "above-request")[0].InAnswer(); got != want {
			t.Errorf("%q: got %t, want %t", origin, got, want)
		}
	}
}

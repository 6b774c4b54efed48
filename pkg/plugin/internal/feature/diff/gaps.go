package diff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// gaps returns what could not be read, as far as it matters to the answer.
func (c *comparison) gaps() []report.Gap {
	gaps := narrate.Gaps{Facts: c.today.Facts, List: []report.Gap{}}
	if len(c.skipped) > 0 {
		gaps.AddSourceGaps(snapshot.TopicWorkloads)
		gaps.AddSourceGaps(snapshot.TopicHPAs)
		c.addPartialBaseGaps(&gaps)
	}
	if len(c.outcomes)+len(c.policies) > 0 {
		gaps.AddSourceGaps(snapshot.TopicNamespacePolicy)
	}
	lacksUsage := func(o *outcome) bool { return o.runsNow() && o.sim.Before.MeanUsage("") == nil }
	if slices.ContainsFunc(c.outcomes, lacksUsage) && !gaps.AddSourceGaps(snapshot.TopicUsage) {
		gaps.Add("CPU usage", "some workloads' pods have no sample",
			words.If(c.today.Facts.Source != snapshot.ClusterSource,
				`Add the output of "kubectl get pods,podmetrics -o yaml" to the base.`))
	}
	if slices.ContainsFunc(c.outcomes, func(o *outcome) bool { return o.later.HPA != nil }) {
		gaps.AddSourceGaps(snapshot.TopicHPAInput)
	}
	var scalers []string
	for _, scaler := range c.files.ScaledObjects {
		if len(externalTriggers(scaler)) > 0 {
			scalers = append(scalers, scaler.Name)
		}
	}
	if len(scalers) > 0 {
		gaps.Add("whether a threshold of "+words.Pick(len(scalers), "ScaledObject ", "ScaledObjects ")+
			words.List(scalers)+" changes", "only the settings of cpu and memory triggers are read", "")
	}
	if c.analyzer.Window.IsSet() && len(c.outcomes) > 0 {
		gaps.AddSourceGaps(snapshot.TopicHistory)
	}
	for _, gap := range c.historyGaps {
		gaps.Add(gap.What, gap.Why, gap.Next)
	}
	return gaps.List
}

// addPartialBaseGaps adds a gap for each namespace whose HPAs were not all read, although no read failed. That happens
// only in a base that was saved for another question, or for other namespaces.
func (c *comparison) addPartialBaseGaps(gaps *narrate.Gaps) {
	live := c.today.Facts
	if live.GapAbout(snapshot.TopicWorkloads) != nil || live.GapAbout(snapshot.TopicHPAs) != nil {
		return
	}
	for _, s := range c.skipped {
		isWhole := live.Covering(snapshot.List{Of: snapshot.ListedHPAs, Namespace: s.Object.Namespace}) != nil
		if !isWhole && s.Object.Kind != snapshot.PodKind.Kind {
			gaps.Add("what runs in namespace "+s.Object.Namespace, "the base does not have all of it",
				"Save one that has: kubectl cpuwhy pod -n NAMESPACE --save FILE")
		}
	}
}

// nothingCompared returns an error unless some object of the files could be compared with what runs. Files with only
// new workloads pass if something else runs in their namespace, since an empty namespace suggests a wrong -n or
// --context.
func (c *comparison) nothingCompared() error {
	live := c.today.Facts
	isCompared := func(o *outcome) bool { return !o.isNew || len(live.PodsIn(o.object.Namespace)) > 0 }
	namespaceHasPods := func(key snapshot.Key) bool { return len(live.PodsIn(key.Namespace)) > 0 }
	policies := slices.Concat(slicex.Map(c.files.Quotas, quotaKey), slicex.Map(c.files.LimitRanges, limitRangeKey))
	switch {
	case len(c.unchanged) > 0, slices.ContainsFunc(c.outcomes, isCompared):
		return nil
	case len(c.skipped) > 0:
		return fmt.Errorf("nothing could be compared. %s: %s", c.skipped[0].Object.Title(), c.skipped[0].Why)
	case slices.ContainsFunc(policies, namespaceHasPods):
		return nil
	}
	namespaces := slicex.Map(queriesFor(c.files.Snapshot), func(q cluster.NamespaceQuery) string { return q.Namespace })
	if len(namespaces) == 0 {
		return errors.New("nothing could be compared: the files have no workload, autoscaler, quota or LimitRange")
	}
	return fmt.Errorf(`nothing could be compared, because no pod runs in namespace %s. Check -n and --context; `+
		`"kubectl cpuwhy pod -f" checks manifests on their own`, words.List(namespaces))
}

// unchecked returns the error for --fail-on if the change could not be judged against any load, or against none of the
// time that the user asked about.
func (c *comparison) unchecked() error {
	running := slicex.Filter(c.outcomes, (*outcome).runsNow)
	switch {
	case len(running) == 0:
		return c.nothingCompared()
	case c.analyzer.Window.IsSet() && !slices.ContainsFunc(running, (*outcome).isBacktested):
		return errors.New("--fail-on could not check any of the time that you asked about; the gaps say why")
	case !slices.ContainsFunc(running, (*outcome).isJudgedOnLoad):
		return errors.New("--fail-on could not check the change against any load; the answer says why")
	}
	return nil
}

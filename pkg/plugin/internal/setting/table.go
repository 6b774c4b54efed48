package setting

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// MaxReplicas is the highest replica count that a change may set, and so bounds the pods that are simulated.
	MaxReplicas = 10_000
	maxLoad     = 1000
	maxTarget   = 100_000
)

// row describes one setting in the table.
type row struct {
	// key is the setting's name in --what-if, and example is a valid value for it.
	key, example string
	// of is the kind of object that has the setting.
	of object
	// managedAs identifies the setting to package managedby, which knows where a tool such as Helm keeps it.
	managedAs managedby.Setting
	// patchPath is the setting's path under an HPA's spec. It is nil if a merge patch cannot set it.
	patchPath []string
	value
}

// object is a kind of object that has settings. Describe lists the settings in the order of these constants.
type object int

const (
	ofContainer object = iota
	ofHPA
	ofWorkload
)

// table has a row for each setting that --what-if accepts.
var table = []row{
	{key: "request", example: "200m", of: ofContainer, managedAs: managedby.Resources, value: field[int64]{
		in:    func(c *Change) **int64 { return &c.Request },
		parse: cpu.Parse, wants: "an amount of CPU, like request=200m", unit: "m",
		words: func(request int64) string { return "a request of " + cpu.Format(request) },
	}},
	{key: "limit", example: "1", of: ofContainer, managedAs: managedby.Resources, value: field[int64]{
		in:    func(c *Change) **int64 { return &c.Limit },
		parse: parseLimit, wants: "an amount of CPU, like limit=1 or limit=none", unit: "m",
		words: describeLimit,
	}},
	{key: "target", example: "60", of: ofHPA, managedAs: managedby.Target, value: field[int64]{
		in:    func(c *Change) **int64 { return &c.Target },
		parse: parseTarget, wants: "a whole percentage of the request, like target=60",
		words: func(percent int64) string { return fmt.Sprintf("a target of %d%%", percent) },
	}},
	{key: "replicas", example: "4", of: ofWorkload, value: field[int32]{
		in:    func(c *Change) **int32 { return &c.Replicas },
		parse: parseCount, wants: wantsCount("replicas"),
		words: func(count int32) string { return words.Count(count, "replica") },
	}},
	{key: "load", example: "1.5", of: ofWorkload, value: field[float64]{
		in:    func(c *Change) **float64 { return &c.Load },
		parse: parseLoad, wants: fmt.Sprintf("a factor up to %d, like load=1.5", maxLoad),
		words: func(factor float64) string { return words.Number(factor) + " times the load" },
	}},
	{
		key: "min", example: "2", of: ofHPA, managedAs: managedby.MinReplicas, patchPath: []string{"minReplicas"},
		value: field[int32]{
			in:    func(c *Change) **int32 { return &c.Min },
			parse: parseCount, wants: wantsCount("min"),
			words: func(count int32) string { return fmt.Sprintf("a minimum of %d", count) },
			apply: func(hpa *snapshot.HPA, count int32) { hpa.Min = count },
		},
	},
	{
		key: "max", example: "10", of: ofHPA, managedAs: managedby.MaxReplicas, patchPath: []string{"maxReplicas"},
		value: field[int32]{
			in:    func(c *Change) **int32 { return &c.Max },
			parse: parseCount, wants: wantsCount("max"),
			words: func(count int32) string { return fmt.Sprintf("a maximum of %d", count) },
			apply: func(hpa *snapshot.HPA, count int32) { hpa.Max = count },
		},
	},
	{
		key: "up-window", example: "60", of: ofHPA, managedAs: managedby.Behavior,
		patchPath: []string{"behavior", "scaleUp", "stabilizationWindowSeconds"},
		value: field[snapshot.Seconds]{
			in:    func(c *Change) **snapshot.Seconds { return &c.UpWindow },
			parse: parseWindow, wants: wantsWindow("up-window"),
			words: func(s snapshot.Seconds) string { return "a scale-up window of " + words.Duration(s.Duration()) },
			apply: func(hpa *snapshot.HPA, s snapshot.Seconds) { copyBehavior(hpa).Up.Window = &s },
		},
	},
	{
		key: "down-window", example: "10m", of: ofHPA, managedAs: managedby.Behavior,
		patchPath: []string{"behavior", "scaleDown", "stabilizationWindowSeconds"},
		value: field[snapshot.Seconds]{
			in:    func(c *Change) **snapshot.Seconds { return &c.DownWindow },
			parse: parseWindow, wants: wantsWindow("down-window"),
			words: func(s snapshot.Seconds) string { return "a scale-down window of " + words.Duration(s.Duration()) },
			apply: func(hpa *snapshot.HPA, s snapshot.Seconds) { copyBehavior(hpa).Down.Window = &s },
		},
	},
}

func describeLimit(limit int64) string {
	if limit == 0 {
		return "no limit"
	}
	return "a limit of " + cpu.Format(limit)
}

// copyBehavior gives the HPA its own copy of its behavior and returns that copy, so that changing it leaves the
// original HPA alone.
func copyBehavior(hpa *snapshot.HPA) *snapshot.Behavior {
	hpa.Behavior = new(ptr.Deref(hpa.Behavior, snapshot.Behavior{}))
	return hpa.Behavior
}

// changed returns the rows of the settings that the change sets.
func (c Change) changed() []row {
	return slicex.Filter(table, func(s row) bool { return s.isSet(&c) })
}

// Describe returns the change in words, such as "a request of 200m and a maximum of 8".
func (c Change) Describe() string {
	changed := c.changed()
	slices.SortStableFunc(changed, func(a, b row) int { return cmp.Compare(a.of, b.of) })
	parts := slicex.Map(changed, func(s row) string { return s.describe(&c) })
	containerParts := len(slicex.Filter(changed, func(s row) bool { return s.of == ofContainer }))
	if containerParts > 0 && c.Container != "" {
		parts[containerParts-1] += " for " + c.Container
	}
	return words.All(parts, "and")
}

// ManagedSettings returns the settings that the change sets, as package managedby knows them.
func (c Change) ManagedSettings() []managedby.Setting {
	managed := slicex.Filter(c.changed(), func(s row) bool { return s.of != ofWorkload })
	settings := slicex.Map(managed, func(s row) managedby.Setting { return s.managedAs })
	if len(c.More) > 0 {
		settings = append(settings, managedby.Resources)
	}
	return slices.Compact(settings)
}

// ApplyToSpec sets the replica range and the stabilization windows in an HPA. It leaves the metrics alone.
func (c Change) ApplyToSpec(hpa *snapshot.HPA) {
	for _, s := range c.changed() {
		s.applyTo(hpa, &c)
	}
}

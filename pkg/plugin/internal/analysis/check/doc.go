package check

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"

// Doc explains a kind of finding. It is the source of the finding's help page, of its section in docs/findings.md and
// of its SARIF rule. The text is also printed on a terminal, so its only markup is backquotes around code.
type Doc struct {
	// Brief is a few words for the list of all findings, and for the SARIF rule's short description.
	Brief string
	// Meaning is one to three sentences for a reader who is new to the plugin.
	Meaning string
	// When gives the severities and the thresholds in short paragraphs. It is built from the check's own constants.
	When []string
	// Action says what to do, in short paragraphs.
	Action []string
}

// DocSection is a titled list of paragraphs.
type DocSection struct {
	Title      string
	Paragraphs []string
}

// Sections returns the sections that follow the meaning.
func (d Doc) Sections() []DocSection {
	return []DocSection{{"When it is reported", d.When}, {"What to do", d.Action}}
}

// Documented returns the families with only the checks that have a Doc of their own. It leaves out a family that has
// none.
func (r *Registry) Documented() (families []Family) {
	for _, family := range r.Families() {
		family.Checks = slicex.Filter(family.Checks, func(c *Check) bool { return c.Extends == nil })
		if len(family.Checks) > 0 {
			families = append(families, family)
		}
	}
	return families
}

// Package markdown draws the blocks of a view as GitHub Flavored Markdown, for a ticket or a pull request.
package markdown

import (
	"io"
	"iter"
	"sort"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Write writes a document as Markdown. If that is longer than the document's MaxBytes, it is cut between two blocks.
func Write(w io.Writer, d *view.Document) error {
	const cutNote = "The rest does not fit here. Use `-o html` or `-o json` for all of it."
	parts := partsOf(d)
	if !fits(d, parts) {
		kept := sort.Search(len(parts), func(n int) bool { return !fits(d, append(parts[:n+1:n+1], cutNote)) })
		parts = append(parts[:kept], cutNote)
	}
	_, err := io.WriteString(w, join(parts))
	return err
}

// WriteFirstThatFits writes the first version of a document that is within its MaxBytes, or else the last version.
func WriteFirstThatFits(w io.Writer, versions iter.Seq[*view.Document]) error {
	var chosen *view.Document
	for chosen = range versions {
		if fits(chosen, partsOf(chosen)) {
			break
		}
	}
	return Write(w, chosen)
}

func fits(d *view.Document, parts []string) bool {
	return d.MaxBytes == 0 || len(join(parts)) <= d.MaxBytes
}

func join(parts []string) string { return strings.Join(parts, "\n\n") + "\n" }

// partsOf returns the Markdown of each heading and block of a document.
func partsOf(d *view.Document) []string {
	parts := []string{"## " + escape(d.Title)}
	if origin := d.Origin(); origin != "" {
		parts = append(parts, escape(origin))
	}
	for _, section := range d.Sections {
		if section.Title != "" {
			parts = append(parts, "### "+escape(section.Title))
		}
		parts = append(parts, blocks(section.Blocks)...)
	}
	return parts
}

// blocks returns the Markdown of each block. The caller puts an empty line between the parts.
func blocks(all []view.Block) (parts []string) {
	for _, block := range all {
		switch b := block.(type) {
		case view.Paragraph:
			parts = append(parts, styled(b.Cell)+words.If(b.FindingID != "", " "+codeSpan(string(b.FindingID))))
		case view.Entry:
			body := strings.Join(blocks(b.Body), "\n\n")
			parts = append(parts, listItem("**"+escape(b.Label.Text)+"**: "+body))
		case view.Bullets:
			items := slicex.Map(b.Items, func(item view.Cell) string { return listItem(styled(item)) })
			parts = append(parts, strings.Join(items, "\n"))
		case view.Command:
			parts = append(parts, codeBlock("sh", b.Line+"\n"))
		case *view.Table:
			parts = append(parts, table(b))
			if footnote := b.Footnote(); footnote != "" {
				parts = append(parts, escape(footnote))
			}
		case *view.Charts:
			parts = append(parts, codeBlock("text", text.Charts(b)))
		}
	}
	return parts
}

// listItem returns Markdown as one item of a list, which indents each line after the first.
func listItem(content string) string {
	lines := strings.Split(content, "\n")
	for i, line := range lines[1:] {
		lines[i+1] = words.If(line != "", "  "+line)
	}
	return "- " + strings.Join(lines, "\n")
}

func styled(c view.Cell) string {
	switch {
	case strings.TrimSpace(c.Text) == "":
		return ""
	case c.Style == view.Sparkline:
		return codeSpan(c.Text)
	case c.Style == view.Bold, c.Style == view.Critical, c.Style == view.Warning:
		return "**" + escape(c.Text) + "**"
	}
	return escape(c.Text)
}

// table leaves out any bars, which only repeat a figure.
func table(t *view.Table) string {
	row := func(cell func(column int) string) string {
		line := "|"
		for i, c := range t.Columns {
			if !c.Hidden && c.Kind != view.BarColumn {
				// A table takes an escaped pipe as part of a cell, even within a code span.
				line += " " + strings.ReplaceAll(cell(i), "|", `\|`) + " |"
			}
		}
		return line
	}
	lines := []string{
		row(func(i int) string { return escape(t.Columns[i].Header) }),
		row(func(i int) string { return "---" + words.If(t.Columns[i].Kind == view.FigureColumn, ":") }),
	}
	for _, cells := range t.Rows {
		lines = append(lines, row(func(i int) string {
			if i >= len(cells) {
				return ""
			}
			return styled(cells[i])
		}))
	}
	return strings.Join(lines, "\n")
}

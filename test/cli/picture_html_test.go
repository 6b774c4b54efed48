//go:build unix

package cli

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

const (
	pagePicturePath = "../../docs/incident.svg"
	// pageWidth and pageHeight are the part of the page that the picture shows, in pixels.
	pageWidth, pageHeight = 900, 1155
)

var namespaces = map[string]string{"html": "http://www.w3.org/1999/xhtml", "svg": "http://www.w3.org/2000/svg"}

// The picture is the real page within an SVG image, so that drawing it needs no browser.
func TestThePictureShowsARealPage(t *testing.T) {
	dependOnSources(t)
	page := plugin.Text(t, "pod", "-f", savedPast, "--since-time=09:14", "--until=09:30", "-o", "html")
	root, err := html.Parse(strings.NewReader(pluginVersion.ReplaceAllString(page, "")))
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		if namespace := namespaces[node.Data]; namespace != "" && node.Type == html.ElementNode {
			node.Attr = append(node.Attr, html.Attribute{Key: "xmlns", Val: namespace})
		}
	}
	var xhtml strings.Builder
	if err := html.Render(&xhtml, root.LastChild); err != nil {
		t.Fatal(err)
	}
	checkGolden(t, pagePicturePath, fmt.Sprintf(`<svg xmlns=%q viewBox="0 0 %d %d">
<foreignObject width="%[2]d" height="%[3]d">
%[4]s
</foreignObject>
</svg>
`, namespaces["svg"], pageWidth, pageHeight, &xhtml))
}

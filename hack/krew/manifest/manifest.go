// Package manifest fills in the template .krew.yaml as krew-release-bot does, but takes the checksums from archives on
// disk.
package manifest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// Manifest is a krew plugin manifest.
type Manifest struct {
	metav1.TypeMeta
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Version          string     `json:"version"`
		Homepage         string     `json:"homepage"`
		ShortDescription string     `json:"shortDescription"`
		Description      string     `json:"description"`
		Caveats          string     `json:"caveats"`
		Platforms        []Platform `json:"platforms"`
	} `json:"spec"`
}

// Platform describes the archive for one operating system and architecture.
type Platform struct {
	Selector metav1.LabelSelector `json:"selector"`
	URI      string               `json:"uri"`
	SHA256   string               `json:"sha256"`
	Bin      string               `json:"bin"`
}

// Name returns the operating system and the architecture, such as "linux/amd64".
func (p *Platform) Name() string {
	return p.Selector.MatchLabels["os"] + "/" + p.Selector.MatchLabels["arch"]
}

// Archive returns the file name of the archive.
func (p *Platform) Archive() string { return p.URI[strings.LastIndex(p.URI, "/")+1:] }

// Sum sets SHA256 to the checksum of the platform's archive in dir.
func (p *Platform) Sum(dir string) error {
	data, err := os.ReadFile(filepath.Join(dir, p.Archive()))
	if err == nil {
		p.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	return err
}

// Render fills in the template for a release tag. Each platform's checksum stays empty until Sum is called.
func Render(templatePath, tag string) (*Manifest, error) {
	text, err := os.ReadFile(templatePath)
	if err != nil {
		return nil, err
	}
	filled, err := fill(string(text), tag)
	if err != nil {
		return nil, err
	}
	var m Manifest
	return &m, yaml.UnmarshalStrict([]byte(filled), &m)
}

func fill(text, tag string) (string, error) {
	parsed, err := template.New("manifest").Funcs(template.FuncMap{
		"addURIAndSha": func(url, tag string) (string, error) {
			url, err := fill(url, tag)
			return "uri: " + url + "\nsha256: \"\"", err
		},
		"indent": func(spaces int, lines string) string {
			return strings.ReplaceAll(lines, "\n", "\n"+strings.Repeat(" ", spaces))
		},
	}).Parse(text)
	if err != nil {
		return "", err
	}
	var filled bytes.Buffer
	err = parsed.Execute(&filled, struct{ TagName string }{tag})
	return filled.String(), err
}

// Write saves the manifest in dir under the name that krew expects, and returns its path.
func (m *Manifest) Write(dir string) (string, error) {
	data, err := yaml.Marshal(m)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, m.Metadata.Name+".yaml")
	return path, os.WriteFile(path, data, 0o644)
}

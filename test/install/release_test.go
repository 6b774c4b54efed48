//go:build install

package install

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/hack/krew/manifest"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// release runs the whole release except for publishing, and returns the directory that holds the archives.
func release(t *testing.T) string {
	t.Helper()
	s := newCheckout(t)
	s.run(t, "goreleaser", "check")
	s.run(t, "goreleaser", "release", "--skip=publish,announce", "--timeout=50m")
	return filepath.Join(s.dir, "dist")
}

func TestRelease(t *testing.T) {
	dist := release(t)
	server := httptest.NewServer(http.StripPrefix("/releases/download/"+tag, http.FileServer(http.Dir(dist))))
	defer server.Close()

	m, err := manifest.Render(filepath.Join(plugintest.Root(), ".krew.yaml"), tag)
	must(t, err)
	for i := range m.Spec.Platforms {
		p := &m.Spec.Platforms[i]
		must(t, p.Sum(dist))
		path, ours := strings.CutPrefix(p.URI, repository)
		if !ours {
			t.Fatalf("%s is not in the project's releases", p.URI)
		}
		p.URI = server.URL + path
	}
	index := newShell(t)
	must(t, os.Mkdir(filepath.Join(index.dir, "plugins"), 0o755))
	manifestPath, err := m.Write(filepath.Join(index.dir, "plugins"))
	must(t, err)
	index.commitAll(t)

	t.Run("archives", func(t *testing.T) {
		for _, p := range m.Spec.Platforms {
			checkArchive(t, dist, p)
		}
	})

	t.Run("validate-krew-manifest", func(t *testing.T) {
		verdict := newShell(t).run(t, "validate-krew-manifest", "-manifest", manifestPath)
		plugintest.Contains(t, verdict, "all 6 spec.platforms installed fine")
		if len(m.Spec.ShortDescription) > 50 {
			t.Errorf("krew search cuts off %q", m.Spec.ShortDescription)
		}
	})

	t.Run("custom index", func(t *testing.T) {
		s, _ := newShell(t).withFreshKrew(t)
		s.run(t, "kubectl", "krew", "index", "add", "local", index.dir)
		// Without --no-update-index krew would also fetch the public index.
		caveats := s.run(t, "kubectl", "krew", "install", "--no-update-index", "local/cpuwhy")
		checkInstalled(t, s, tag)

		_, link, found := strings.Cut(caveats, " ln ")
		if !found {
			t.Fatalf("the caveats do not say how to get completion:\n%s", caveats)
		}
		link, _, _ = strings.Cut(link, "\n")
		s.run(t, "sh", "-c", "ln "+link)
		plugintest.Contains(t, s.run(t, "kubectl", "__complete", "cpuwhy", "hpa", "--demo", "dil"), "diluted :4")
	})

	t.Run("reproducible", func(t *testing.T) {
		first, second := read(t, dist, "checksums.txt"), read(t, release(t), "checksums.txt")
		if diff := cmp.Diff(string(first), string(second)); diff != "" {
			t.Errorf("a later build in another directory differs:\n%s", diff)
		}
	})

	t.Run("make krew-install builds the same", func(t *testing.T) {
		s, _ := newCheckout(t).withFreshKrew(t)
		s.run(t, "make", "krew-install")
		local := filepath.Join(s.dir, "dist")
		for _, p := range m.Spec.Platforms {
			if bytes.Contains(read(t, local, "cpuwhy.yaml"), []byte(p.Archive())) {
				if !bytes.Equal(unpack(t, local, p)[p.Bin], unpack(t, dist, p)[p.Bin]) {
					t.Error("hack/krew and .goreleaser.yaml build different binaries")
				}
				return
			}
		}
		t.Error("dist/cpuwhy.yaml names none of the release's archives")
	})
}

func checkArchive(t *testing.T, dist string, p manifest.Platform) {
	plugintest.Contains(t, string(read(t, dist, "checksums.txt")), p.SHA256+" "+p.Archive())
	files := unpack(t, dist, p)
	binary := files[p.Bin]
	if len(files) != 2 || binary == nil || !bytes.Equal(files["LICENSE"], read(t, plugintest.Root(), "LICENSE")) {
		t.Fatalf("%s: want only %s and LICENSE", p.Archive(), p.Bin)
	}
	t.Logf("%s: archive %.1f MB, binary %.1f MB", p.Name(), megabytes(read(t, dist, p.Archive())), megabytes(binary))

	info, err := buildinfo.Read(bytes.NewReader(binary))
	must(t, err)
	system, arch, _ := strings.Cut(p.Name(), "/")
	for key, value := range map[string]string{"GOOS": system, "GOARCH": arch, "CGO_ENABLED": "0"} {
		if !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
			t.Errorf("%s was not built with %s=%s", p.Archive(), key, value)
		}
	}
	if system == "linux" {
		file, err := elf.NewFile(bytes.NewReader(binary))
		must(t, err)
		for _, section := range []string{".interp", ".symtab", ".debug_info"} {
			if file.Section(section) != nil {
				t.Errorf("%s is not static and stripped: it has %s", p.Archive(), section)
			}
		}
	}
}

func megabytes(content []byte) float64 { return float64(len(content)) / 1e6 }

// unpack returns the contents of an archive by file name. Anything but a regular file fails the test, because krew
// rejects links.
func unpack(t *testing.T, dir string, p manifest.Platform) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	add := func(name string, mode fs.FileMode, content io.Reader) {
		if !mode.IsRegular() {
			t.Errorf("%s: %s has mode %s", p.Archive(), name, mode)
		}
		var err error
		files[name], err = io.ReadAll(content)
		must(t, err)
	}
	archive := bytes.NewReader(read(t, dir, p.Archive()))
	if strings.HasSuffix(p.Archive(), ".zip") {
		zipped, err := zip.NewReader(archive, archive.Size())
		must(t, err)
		for _, file := range zipped.File {
			content, err := file.Open()
			must(t, err)
			add(file.Name, file.Mode(), content)
		}
		return files
	}
	gzipped, err := gzip.NewReader(archive)
	must(t, err)
	for tarred := tar.NewReader(gzipped); ; {
		header, err := tarred.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		add(header.Name, header.FileInfo().Mode(), tarred)
	}
}

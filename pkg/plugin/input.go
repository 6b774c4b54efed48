package plugin

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

func addInputFlags(flags *pflag.FlagSet, in *files.Input) {
	flags.StringArrayVarP(&in.Paths, "filename", "f", nil,
		`Read a snapshot, manifests or "kubectl get -o yaml" output in place of a cluster: a file, a directory or -`)
	flags.BoolVarP(&in.Recursive, "recursive", "R", false, "Also read the subdirectories of -f")
	flags.StringVarP(&in.Kustomization, "kustomize", "k", "",
		"Build the kustomization in this `directory`, and read that")
}

func (s *source) fromFiles() bool {
	return len(s.input.Paths)+len(s.input.Globbed) > 0 || s.input.Kustomization != ""
}

func (s *source) validateInput() error {
	switch in := s.input; {
	case s.demo && s.fromFiles():
		return errors.New("--demo and files cannot be used together")
	case in.Kustomization != "" && (len(in.Paths)+len(in.Globbed) > 0 || in.Recursive):
		return errors.New("-k cannot go with -f or -R; the kustomization says what is read")
	case in.Recursive && !s.fromFiles():
		return errors.New("-R needs -f DIRECTORY")
	case s.given.Minor != 0 && s.live():
		return errors.New("--kubernetes-version is for files and pastes; a cluster tells its own")
	}
	return nil
}

// takeGlobbed returns the arguments that are names. A shell turns "-f *.yaml" into one -f, and files as arguments.
func (s *source) takeGlobbed(args []string) (names []string) {
	isManifest := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.IsDir() && files.HasManifestName(path)
	}
	in, last := &s.input, len(s.input.Paths)-1
	if last < 0 || !slices.ContainsFunc(args, isManifest) {
		return args
	}
	if _, err := os.Stat(in.Paths[last]); err == nil {
		in.Paths, in.Globbed = in.Paths[:last], []string{in.Paths[last]}
	}
	for _, arg := range args {
		if _, err := os.Stat(arg); err == nil {
			in.Globbed = append(in.Globbed, arg)
		} else {
			names = append(names, arg)
		}
	}
	return names
}

// readFiles reads them, or the demo. It gives up waiting on an interrupt, because standard input may never end.
func (s *source) readFiles(ctx context.Context) (*snapshot.Snapshot, error) {
	switch {
	case s.loaded != nil, s.loadErr != nil:
	case s.demo:
		s.loaded, s.loadErr = files.Demo()
	default:
		in := s.input
		in.Stdin, in.Namespace, in.Given = s.In, cmp.Or(*s.kube.Namespace, metav1.NamespaceDefault), s.given
		timeout, err := clientcmd.ParseTimeout(*s.kube.Timeout)
		if err != nil {
			return nil, err
		}
		in.SavePath, in.Timeout = s.savePath, cmp.Or(timeout, cluster.DefaultTimeout)
		s.loaded, s.loadErr = interruptible(ctx, func() (*snapshot.Snapshot, error) { return files.Read(in) })
		if s.loadErr == nil {
			s.loadErr = checkAnnotations(s.loaded)
		}
	}
	return s.loaded, s.loadErr
}

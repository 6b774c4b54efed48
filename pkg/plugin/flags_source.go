package plugin

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// addSourceFlags adds the flags that choose between a cluster, files and the demo, and --save.
func (o *options) addSourceFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	addInputFlags(flags, &o.input,
		`Read a snapshot, manifests or "kubectl get -o yaml" output instead of a cluster: a file, a directory or -`)
	flags.BoolVar(&o.demo, "demo", false, "Read the built-in snapshot instead of a cluster")
	flags.StringVar(&o.request.SavePath, "save", "", "Also write the snapshot to this `file`, for -f")
}

// addInputFlags adds -f, -R and -k. The usage is that of -f.
func addInputFlags(flags *pflag.FlagSet, in *files.Input, usage string) {
	flags.StringArrayVarP(&in.Paths, "filename", "f", nil, usage)
	flags.BoolVarP(&in.Recursive, "recursive", "R", false, "Also read the subdirectories of -f")
	flags.StringVarP(&in.Kustomization, "kustomize", "k", "",
		"Build the kustomization in this `directory`, and read that")
}

func namesFiles(in files.Input) bool {
	return len(in.Paths)+len(in.Globbed) > 0 || in.Kustomization != ""
}

func validateInput(in files.Input) error {
	switch {
	case in.Kustomization != "" && (len(in.Paths)+len(in.Globbed) > 0 || in.Recursive):
		return errors.New("-k cannot go with -f or -R; the kustomization says what is read")
	case in.Recursive && !namesFiles(in):
		return errors.New("-R needs -f DIRECTORY")
	}
	return nil
}

func (o *options) validateSource() error {
	if err := validateInput(o.input); err != nil {
		return err
	}
	switch {
	case o.request.SavePath == files.Stdin:
		return errors.New("--save needs a file name")
	case o.demo && o.fromFiles():
		return errors.New("--demo and files cannot be used together")
	case o.request.Given.Minor != 0 && o.live():
		return errors.New("--kubernetes-version is for files and pastes; a cluster reports its own version")
	case o.request.SavePath != "":
		return o.validateSavePath()
	}
	return nil
}

// validateSavePath returns an error if --save cannot write its file, or would overwrite the user's configuration or
// credentials.
func (o *options) validateSavePath() error {
	target, err := os.Stat(o.request.SavePath)
	if err != nil {
		return files.CheckSave(o.request.SavePath)
	}
	protected := append(o.kubeconfig.Files(),
		os.Getenv(source.PrometheusConfigVariable), o.prometheus.ConfigFile, o.prometheus.TokenFile)
	for _, path := range protected {
		if used, err := os.Stat(path); err == nil && os.SameFile(used, target) {
			return fmt.Errorf("--save would overwrite %s, which has settings or credentials; use another name", path)
		}
	}
	return files.CheckSave(o.request.SavePath)
}

// takeGlobbed moves the arguments that are files to the input, and returns the other arguments. It is needed because a
// shell expands "-f *.yaml" to -f with the first file, followed by the other files as arguments.
func takeGlobbed(in *files.Input, args []string) (names []string) {
	isManifest := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.IsDir() && files.HasManifestName(path)
	}
	last := len(in.Paths) - 1
	if last < 0 || !slices.ContainsFunc(args, isManifest) {
		return args
	}
	if _, err := os.Stat(in.Paths[last]); err == nil {
		in.Globbed = []string{in.Paths[last]}
		in.Paths = in.Paths[:last]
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

// prometheusFlags are the names of the flags that addPrometheusFlags adds.
var prometheusFlags = []string{
	"prometheus", "prometheus-config", "prometheus-header", "prometheus-match", "prometheus-token-file",
}

func addPrometheusFlags(flags *pflag.FlagSet, f *source.PrometheusSettings) {
	flags.StringVar(&f.Address, "prometheus", "",
		"The `URL` of Prometheus, or NAMESPACE/SERVICE:PORT (default: $"+
			source.PrometheusAddressVariable+", or discovered)")
	flags.StringVar(&f.ConfigFile, "prometheus-config", "",
		"A `file` with TLS and credentials for that URL, as in a scrape config (default: $"+
			source.PrometheusConfigVariable+")")
	flags.StringVar(&f.TokenFile, "prometheus-token-file", "", "A `file` with a bearer token for a --prometheus URL")
	flags.StringArrayVar(&f.Headers, "prometheus-header", nil,
		"An extra `header` for Prometheus, like \"X-Scope-OrgID: shop\"")
	flags.StringArrayVar(&f.Matchers, "prometheus-match", nil,
		"A label `matcher` that picks this cluster, like cluster=prod")
}

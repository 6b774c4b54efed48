package plugin

import (
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/kubectl/pkg/kuberc"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

func (s *source) save(facts *snapshot.Snapshot) error {
	if s.savePath == "" {
		return nil
	}
	saved := *facts
	if s.live() && s.overridesCluster() {
		saved.Context = "" // The context gave only the credentials, and by itself leads elsewhere.
	}
	return files.Save(s.savePath, &saved)
}

// checkSave refuses a path that cannot be written, and one that holds the user's configuration or credentials.
func (s *source) checkSave() error {
	if target, err := os.Stat(s.savePath); err == nil {
		for _, path := range s.configurationFiles() {
			if used, err := os.Stat(path); err == nil && os.SameFile(used, target) {
				return fmt.Errorf("--save would overwrite %s, which has settings or credentials; use another name",
					path)
			}
		}
	}
	return files.CheckSave(s.savePath)
}

// configurationFiles are the kubeconfigs, the files that they name, and those that a flag or a variable names.
func (g *globals) configurationFiles() []string {
	paths := filepath.SplitList(os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	paths = append(paths, clientcmd.RecommendedHomeFile, kuberc.RecommendedKubeRCFile, os.Getenv("KUBERC"), g.kuberc,
		*g.kube.KubeConfig, *g.kube.CAFile, *g.kube.CertFile, *g.kube.KeyFile, os.Getenv(configVariable))
	paths = append(paths, g.prometheusFiles...)
	config, _ := g.kube.ToRawKubeConfigLoader().RawConfig() // One that does not load names no files.
	for _, named := range clientcmd.GetConfigFileReferences(&config) {
		paths = append(paths, *named)
	}
	return paths
}

package convert

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

var autoscalerFlag = lazyregexp.New(`--horizontal-pod-autoscaler-([a-z-]+)[= ]["']?([0-9a-zµ.]+)`)

// maxTolerance is the value from which a tolerance flag is ignored as nonsense.
const maxTolerance = 1000

// ControllerFlags reads the --horizontal-pod-autoscaler-* flags from a kube-controller-manager pod. It returns nil for
// any other pod.
func ControllerFlags(p *corev1.Pod) *snapshot.ControllerFlags {
	const name = "kube-controller-manager"
	i := slices.IndexFunc(p.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 || p.Namespace != "kube-system" {
		return nil
	}
	flags := &snapshot.ControllerFlags{Pod: key(&p.ObjectMeta)}
	// The arguments are joined because some installers put the whole command in one shell string.
	commandLine := strings.Join(slices.Concat(p.Spec.Containers[i].Command, p.Spec.Containers[i].Args), " ")
	for _, match := range autoscalerFlag().FindAllStringSubmatch(commandLine, -1) {
		flag, value := match[1], match[2]
		switch flag {
		case "tolerance":
			if tolerance, err := strconv.ParseFloat(value, 64); err == nil && tolerance < maxTolerance {
				flags.Tolerance = &tolerance
			}
		case "sync-period":
			flags.SyncPeriod = seconds(value)
		case "cpu-initialization-period":
			flags.CPUInit = seconds(value)
		case "initial-readiness-delay":
			flags.ReadinessDelay = seconds(value)
		case "downscale-stabilization":
			flags.DownscaleWindow = seconds(value)
		}
	}
	return flags
}

func seconds(text string) *snapshot.Seconds {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return nil
	}
	return new(snapshot.Seconds(duration.Seconds()))
}

package plugin

import (
	"github.com/spf13/cobra"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
)

// present is --kubelet and --wait, which say how throttling and the wait for a CPU are measured.
type present struct {
	kubelets cluster.KubeletMode
	wait     bool
}

func (p *present) addFlags(cmd *cobra.Command) {
	p.kubelets = cluster.KubeletAuto
	modes := []cluster.KubeletMode{cluster.KubeletAuto, cluster.KubeletAlways, cluster.KubeletNever}
	choiceFlag(cmd, &p.kubelets, "kubelet", "Read throttling and pressure from the kubelets (auto: up to 20)", modes...)
	cmd.Flags().BoolVar(&p.wait, "wait", true, "Wait up to 25s for a second kubelet reading, if throttling needs one")
}

// options leaves it to the command to say what is wanted, and how a preview is answered.
func (p *present) options(w *watch, prometheus *visit) cluster.Present {
	options := cluster.Present{
		Kubelets:     p.kubelets,
		Wait:         p.wait,
		NoWaitRemedy: "Leave out --wait=false.",
		EveryPage:    w.on,
		Prometheus:   prometheus.addCounters,
	}
	if prometheus.address != "" && p.kubelets != cluster.KubeletAlways {
		options.Kubelets = cluster.KubeletReplaced
	}
	// A watch sets each frame's counters against those of the frames before, unless these are too old for that.
	if w.begun && w.interval <= snapshot.PresentWindow/2 || w.on && !p.wait {
		options.Wait, options.NoWaitRemedy = false, "A later frame will have it."
	}
	return options
}

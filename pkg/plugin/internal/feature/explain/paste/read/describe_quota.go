package read

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

const quotaFormat = "describe quota"

// readResourceQuota reads the table that kubectl describe prints for a ResourceQuota. The output of kubectl describe
// namespace has the same table for each quota.
func (s *scanner) readResourceQuota() int {
	if !s.hasWords("Resource", "Used", "Hard") {
		return 0
	}
	const columns = 3
	taken := columns
	// Skip the dashes under the header.
	for s.exists(taken) && strings.Trim(s.at(taken), "-:") == "" {
		taken++
	}
	quota := &corev1.ResourceQuota{}
	quota.Spec.Hard, quota.Status.Used = corev1.ResourceList{}, corev1.ResourceList{}
	for ; ; taken += columns {
		key, used, hard := corev1.ResourceName(s.at(taken)), quantity(s.at(taken+1)), quantity(s.at(taken+2))
		if used == nil || hard == nil {
			break
		}
		quota.Spec.Hard[key], quota.Status.Used[key] = *hard, *used
	}
	quota.Status.Hard = quota.Spec.Hard
	quota.Name = cmp.Or(s.described.key.Name, s.command.Name, snapshot.Unnamed)
	quota.Namespace = cmp.Or(s.described.key.Namespace, s.command.Namespace)
	converted := convert.Quota(quota)
	if len(quota.Spec.Hard) == 0 || converted.Validate() != nil {
		return 0
	}
	s.described = description{}
	s.Recognise(quotaFormat)
	s.Quotas = append(s.Quotas, converted)
	return taken
}

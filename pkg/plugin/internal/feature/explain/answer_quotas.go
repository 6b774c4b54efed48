package explain

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// quotasAnswer describes how much is used of the first few quotas that have a status.
func quotasAnswer(quotas []*snapshot.Quota) (answer []string) {
	const maxQuotas = 3
	for _, quota := range quotas {
		if sentence := quotaSentence(quota); sentence != "" && len(answer) < maxQuotas {
			answer = append(answer, sentence)
		}
	}
	return answer
}

// quotaSentence names each resource of a quota that is used up, and says how much CPU is left. It returns "" for a
// manifest, which has no status.
func quotaSentence(quota *snapshot.Quota) string {
	var full, left []string
	for _, b := range quota.Budgets {
		resource, _ := b.Key.Charges()
		switch {
		case b.Used == nil:
		case *b.Used >= b.Hard:
			full = append(full, fmt.Sprintf("%s (%s of %s)",
				b.Key, phrase.ResourceAmount(resource, *b.Used), phrase.ResourceAmount(resource, b.Hard)))
		case resource == snapshot.CPU:
			left = append(left, fmt.Sprintf("%s of %s", phrase.ResourceAmount(resource, b.Hard-*b.Used),
				phrase.QuotaAmount(b.Key, b.Hard)))
		}
	}
	const counts = "A quota counts requests and limits, not usage, so idle pods fill it too."
	subject := objectTitle("quota", quota.Key)
	usedUp := subject + " is used up on " + words.List(full) + ", so new pods that count against it are refused."
	switch {
	case len(full) > 0 && len(left) > 0:
		return words.Sentences(usedUp, "It has "+words.List(left)+" left.", counts)
	case len(full) > 0:
		return words.Sentences(usedUp, counts)
	case len(left) > 0:
		return fmt.Sprintf("%s has %s left. A new pod is refused if it needs more. %s",
			subject, words.List(left), counts)
	}
	return ""
}

package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/quantity"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

// decode fills in an object as the API server would, and gives it a namespace and a name.
func (c *Collector) decode(o object, into metav1.Object) error {
	if err := unmarshal(o.data, into); err != nil {
		return err
	}
	into.SetNamespace(cmp.Or(into.GetNamespace(), c.namespace))
	into.SetName(cmp.Or(into.GetName(), into.GetGenerateName()))
	if into.GetName() == "" {
		return errors.New("it has no metadata.name")
	}
	return nil
}

// decidingFields are those whose loss would change an answer.
var decidingFields = strings.Fields(`metadata name namespace labels annotations spec replicas selector matchLabels
	template jobTemplate containers initContainers restartPolicy resources requests limits scaleTargetRef kind
	minReplicas maxReplicas metrics behavior type resource containerResource container target averageUtilization
	averageValue targetCPUUtilizationPercentage hard min max default defaultRequest maxLimitRequestRatio triggers
	minReplicaCount maxReplicaCount`)

// unmarshal matches names by case. It refuses a deciding field in another case, as "kubectl apply" does.
func unmarshal[T any](data []byte, into T) error {
	var unknown []error
	err := quantity.Decode(data, into, func(data []byte, into any) (err error) {
		unknown, err = kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
		return err
	})
	if err != nil {
		return plainly(err)
	}
	for _, failure := range unknown {
		var field kjson.FieldError
		if !errors.As(failure, &field) {
			continue
		}
		path := field.FieldPath()
		name := path[strings.LastIndex(path, ".")+1:]
		i := slices.IndexFunc(decidingFields, func(known string) bool { return strings.EqualFold(known, name) })
		if i >= 0 && decidingFields[i] != name {
			return fmt.Errorf("%s is no field, because names go by case; write %q", path, decidingFields[i])
		}
	}
	return nil
}

var embeddedType = lazyregexp.New(`\b[A-Z]\w*\.`)

// plainly rewords a decoding error without Go's type names.
func plainly(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		path := embeddedType().ReplaceAllString(mismatch.Field, "")
		return fmt.Errorf("%s cannot be a %s", path, strings.Replace(mismatch.Value, "object", "map", 1))
	}
	if parse, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("the time %q is not in the API's form, like 2026-03-01T12:00:00Z", parse.Value)
	}
	if strings.Contains(err.Error(), "quantit") {
		return errors.New("a quantity is not valid; write it like 250m, 0.25 or 2")
	}
	return err
}

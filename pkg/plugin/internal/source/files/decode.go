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

// decode decodes an object as the API server would. It defaults the namespace, and uses generateName if there is no
// name.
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

// essentialFields are the fields that would change the analysis if they were silently dropped.
var essentialFields = strings.Fields(`metadata name namespace labels annotations spec replicas selector matchLabels
	template jobTemplate containers initContainers restartPolicy resources requests limits scaleTargetRef kind
	minReplicas maxReplicas metrics behavior type resource containerResource container target averageUtilization
	averageValue targetCPUUtilizationPercentage hard min max default defaultRequest maxLimitRequestRatio triggers
	minReplicaCount maxReplicaCount`)

// unmarshal decodes JSON with case-sensitive field names. Like "kubectl apply", it returns an error for an essential
// field that is spelled in the wrong case. It ignores other unknown fields.
func unmarshal[T any](data []byte, into T) error {
	var unknown []error
	err := quantity.Decode(data, into, func(data []byte, into any) (err error) {
		unknown, err = kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
		return err
	})
	if err != nil {
		return rewordDecodeError(err)
	}
	for _, failure := range unknown {
		var field kjson.FieldError
		if !errors.As(failure, &field) {
			continue
		}
		path := field.FieldPath()
		name := path[strings.LastIndex(path, ".")+1:]
		i := slices.IndexFunc(essentialFields, func(known string) bool { return strings.EqualFold(known, name) })
		if i >= 0 && essentialFields[i] != name {
			return fmt.Errorf("%s is not a field, because names are case-sensitive; write %q", path, essentialFields[i])
		}
	}
	return nil
}

var embeddedType = lazyregexp.New(`\b[A-Z]\w*\.`)

// rewordDecodeError rewrites a decoding error for users, without Go type names.
func rewordDecodeError(err error) error {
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

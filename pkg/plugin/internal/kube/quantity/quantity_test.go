package quantity

import (
	"encoding/json"
	"math"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func TestScaled(t *testing.T) {
	const limit = math.MaxInt64 - 1e6
	for text, want := range map[string]int64{
		"250m": 250, "1n": 1, "-1n": -1, "1200Gi": 1200 << 30 * 1000, "9P": 9e18,
		"10P": limit, "1e99999999": limit, "-1e99999999": -limit, "0e99999999": 0,
	} {
		if got := Scaled(resource.MustParse(text), resource.Milli, limit); got != want {
			t.Errorf("%s is %d, want %d", text, got, want)
		}
	}
}

func TestDecodeRejectsHugeNumbersOnlyInQuantityFields(t *testing.T) {
	for text, wantText := range map[string]string{
		`{"cpu": "1e3", "text": "1e-99999999"}`: "1e-99999999",
		`{"cpu": 2, "text": "app:5e12345"}`:     "app:5e12345",
		`{"cpu": "1e-99999999"}`:                "",
		`{"cpu" :  " -.1E-99999999 "}`:          "",
		`{"cpu":1e-99999999}`:                   "",
	} {
		var got struct {
			CPU  resource.Quantity
			Text string
		}
		if err := Decode([]byte(text), &got, json.Unmarshal); (err != nil) != (wantText == "") || got.Text != wantText {
			t.Errorf("%s gives %q, %v", text, got.Text, err)
		}
	}
}

package plugintest

import (
	"regexp"
	"time"
)

// GrowingWaits is for a run that needs a deadline to pass, at a hang or at the end of --sample.
// A busy machine can make a healthy answer miss that deadline too, so the run is repeated with each wait
// until it gives what is wanted. Only a wrong result lasts through them all.
func GrowingWaits() []time.Duration {
	return []time.Duration{time.Second, 4 * time.Second, 16 * time.Second, time.Minute}
}

// TimedOut matches what the plugin says when a deadline has passed.
var TimedOut = regexp.MustCompile(`no answer came in time|did not answer within`)

package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Source is what a snapshot was first read from. Saving it and opening it again does not change that.
type Source string

// The sources.
const (
	ClusterSource Source = "cluster"
	FileSource    Source = "files"
	PasteSource   Source = "paste"
)

// Origin says whether an object's facts are observed or only desired. The source that reads an object sets it, and
// nothing later infers it from which fields are empty.
type Origin string

// The origins.
const (
	// Live is an object as a cluster has it, whether it was read from the cluster or from a dump.
	Live Origin = ""
	// Manifest is an object as it is written, which no cluster need have.
	Manifest Origin = "manifest"
	// Pasted is an object that exists, of which pasted tables and descriptions show a part.
	Pasted Origin = "paste"
)

// StandIn returns the pod that stands for those which the workload would create from the template.
func (w *Workload) StandIn(template *Template) *Pod {
	return &Pod{
		Key:     Key{Namespace: w.Namespace, Name: strings.ToLower(w.Kind) + "/" + w.Name},
		Origin:  Manifest,
		From:    FromTemplate,
		Labels:  template.Labels,
		Owner:   &w.Ref,
		PodSpec: *template.Clone(),
	}
}

// DigestOf returns the ServerDigest of an API server's address.
func DigestOf(server string) string {
	sum := sha256.Sum256([]byte(strings.TrimSuffix(server, "/")))
	return hex.EncodeToString(sum[:8])
}

package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os/exec"
	"time"
)

// connect sets up client from the current kubeconfig. It exits unless that kubeconfig is the lab's.
func connect() {
	var config struct {
		Clusters []struct {
			Cluster struct {
				Server string
				CA     []byte `json:"certificate-authority-data"`
			}
		}
		Users []struct {
			User struct {
				Cert []byte `json:"client-certificate-data"`
				Key  []byte `json:"client-key-data"`
			}
		}
	}
	out, err := exec.Command("kubectl", "config", "view", "--raw", "--minify", "-o", "json").Output()
	readable := err == nil && json.Unmarshal(out, &config) == nil
	if !readable || len(config.Users) != 1 || config.Clusters[0].Cluster.Server != apiServer {
		log.Fatal("this is not the lab's kubeconfig: run crowd through 'lab exec'")
	}
	pair, err := tls.X509KeyPair(config.Users[0].User.Cert, config.Users[0].User.Key)
	check(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(config.Clusters[0].Cluster.CA)
	client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}},
		MaxIdleConnsPerHost: 100, DisableCompression: true,
	}}
}

// call sends a request to the API server and returns the response body, or nil if the object to create already exists.
// It tries five times before it exits.
func call(method, path string, body obj) []byte {
	var payload []byte
	if body != nil {
		payload, _ = json.Marshal(body)
	}
	for try := 1; ; try++ {
		request, err := http.NewRequest(method, apiServer+path, bytes.NewReader(payload))
		check(err)
		request.Header.Set("User-Agent", "crowd")
		if method == "PATCH" {
			request.Header.Set("Content-Type", "application/merge-patch+json")
		}
		response, err := client.Do(request)
		if err == nil {
			var answer []byte
			answer, err = io.ReadAll(response.Body)
			response.Body.Close()
			switch {
			case err != nil:
			case response.StatusCode < 300:
				return answer
			case response.StatusCode == http.StatusConflict && method == "POST":
				return nil
			default:
				err = fmt.Errorf("%s %s: %s", method, path, answer)
			}
		}
		if try == 5 {
			log.Fatal(err)
		}
		time.Sleep(time.Duration(try) * time.Second)
	}
}

// create creates the object unless an earlier run did, and returns its UID.
func create(path string, metadata, object obj) string {
	object["metadata"] = metadata
	answer := call("POST", path, object)
	if answer == nil {
		answer = call("GET", fmt.Sprint(path, "/", metadata["name"]), nil)
	}
	var created struct{ Metadata struct{ UID string } }
	check(json.Unmarshal(answer, &created))
	return created.Metadata.UID
}

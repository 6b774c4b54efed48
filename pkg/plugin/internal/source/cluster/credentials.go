package cluster

import (
	"context"
	"fmt"
	"net/http"

	"k8s.io/client-go/rest"
)

// FetchCredentials has the credential plugin run now, and not within the first request's deadline. client-go keeps
// the result for every client of this configuration. It offers no call for that, so this one sends a request nowhere.
func FetchCredentials(ctx context.Context, config *rest.Config) error {
	transport, err := rest.HTTPWrappersForConfig(config, nowhere{})
	if err != nil {
		return fmt.Errorf("cannot log in: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("cannot log in: %w", err)
	}
	return response.Body.Close()
}

type nowhere struct{}

func (nowhere) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}

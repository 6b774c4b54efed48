package redact

import "testing"

func TestCredentialsAreMasked(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]string{
		`dial redis://:s3cret@cache:6379/0 failed`:         `dial redis://***@cache:6379/0 failed`,
		`parse "amqp://app:s3c%zz@mq/": invalid`:           `parse "amqp://***@mq/": invalid`,
		`parse "amqp://app:s3 c@r/et@mq/": invalid`:        `parse "amqp://***@mq/": invalid`,
		`parse "pg://a:s3/c@db": invalid port ":s3" after`: `parse "pg://***@db": invalid port ":***" after`,
		`fetch https://s3cret@git.test/a`:                  `fetch https://***@git.test/a`,
		`open app:s3cret@tcp(db:3306)/shop`:                `open app:***@tcp(db:3306)/shop`,
		`Get "http://prom/q?api_key=s3cret&query=up"`:      `Get "http://prom/q?api_key=***&query=up"`,
		`host=db password='s3 cret' user=app`:              `host=db password=*** user=app`,
		`Endpoint=sb://bus/;SharedAccessKey=s3c=;Path=a`:   `Endpoint=sb://bus/;SharedAccessKey=***;Path=a`,
		`body {"token": "s3cret", "id": 1}`:                `body {"token": "***", "id": 1}`,
		`header Bearer s3cret.s3cret.s3cret refused`:       `header Bearer *** refused`,
	} {
		if got := Text(message); got != want {
			t.Errorf("%s: got %s, want %s", message, got, want)
		}
	}
}

func TestOtherMessagesStayAsTheyAre(t *testing.T) {
	t.Parallel()
	for _, message := range []string{
		`exceeded quota: team, requested: limits.cpu=2, used: limits.cpu=6, limited: limits.cpu=6`,
		`Get "https://10.0.0.1:443/apis?labelSelector=app%3Dweb": EOF`,
		`User "system:serviceaccount:ci:gate" cannot list pods`,
		`User "oidc:jo@example.com" cannot list pods`,
		`failed to pull registry.test/app:1@sha256:0123`,
	} {
		if got := Text(message); got != message {
			t.Errorf("%s became %s", message, got)
		}
	}
}

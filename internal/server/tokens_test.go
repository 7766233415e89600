package server_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/nearbydb/nearby/client"
	"github.com/nearbydb/nearby/internal/server"
)

func (n *node) expectStatus(want int, target, credential string) reply {
	n.t.Helper()
	r := n.send(http.MethodGet, target, "", bearer(credential))
	if r.status != want {
		n.t.Errorf("%s: %d %s, want %d", target, r.status, r.body, want)
	}
	return r
}

// eventually waits for a condition, for far longer than it should take.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came about that", what)
		}
	}
}

func TestATokenThatWasTakenStillExpires(t *testing.T) {
	t.Parallel()
	n := startNode(t, backEnds["embedded"](t), withLogin)
	n.advance(time.Hour - time.Second)
	n.expectStatus(http.StatusOK, "/v1/bookings", n.token("u"))
	n.advance(time.Second)
	if r := n.expectStatus(http.StatusUnauthorized, "/v1/bookings", n.token("u")); !strings.Contains(r.body, "token is expired") {
		t.Errorf("got %s", r.body)
	}
}

func TestTokensAreCheckedAgainstPublishedKeys(t *testing.T) {
	t.Parallel()
	private := func(seed byte) ed25519.PrivateKey { return ed25519.NewKeyFromSeed(append(make([]byte, 31), seed)) }
	var published atomic.Int32
	keySet := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		seed := byte(published.Load())
		fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"%d","x":%q}]}`, seed, base64.RawURLEncoding.EncodeToString(private(seed)[32:]))
	}))
	defer keySet.Close()
	n := startNode(t, backEnds["embedded"](t), func(c *server.Config) {
		c.Access.AdminKey, c.Access.Tokens.JWKSURL, c.Access.Tokens.Issuer, c.Access.Tokens.Audience = adminKey, keySet.URL, "login", "nearby"
	})
	sign := func(kid string, seed byte, issuer, audience string) string {
		claims := claimsOf("u")
		claims["iss"], claims["aud"] = issuer, audience
		token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims)
		token.Header["kid"] = kid
		signed, err := token.SignedString(private(seed))
		n.check(err)
		return signed
	}
	n.expectStatus(http.StatusOK, "/v1/bookings", sign("0", 0, "login", "nearby"))
	for _, token := range []string{
		sign("0", 1, "login", "nearby"), sign("0", 0, "other", "nearby"), sign("0", 0, "login", "other"),
		n.signed(claimsOf("u"), ""), n.signed(claimsOf("u"), string(private(0)[32:])),
	} {
		n.expectStatus(http.StatusUnauthorized, "/v1/bookings", token)
	}
	published.Store(1)
	n.expectStatus(http.StatusOK, "/v1/bookings", sign("1", 1, "login", "nearby"))
}

func TestARevocationReachesEveryNode(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, n *node) {
		other := n
		if n.shards != nil {
			other = startNode(t, n.deployment)
		}
		n.furnish()
		const clinic = "/v1/collections/clinics/items/1"
		key, wire := n.newKey("read"), other.dial()
		n.check(n.client.PutGrants(t.Context(), "v", client.Grant{Collection: "chains", Item: "1", Role: "viewer"}))
		n.do(wire, "AUTH", key.Key)
		other.expectStatus(http.StatusOK, clinic, key.Key)
		eventually(t, "the grant holds", func() bool { return other.send("GET", clinic, "", bearer(n.token("v"))).status == http.StatusOK })
		n.expectCached("grants:*")

		n.check(n.client.RevokeKey(t.Context(), key.ID))
		n.check(n.client.PutGrants(t.Context(), "v"))
		n.expectStatus(http.StatusUnauthorized, clinic, key.Key)
		n.expectStatus(http.StatusNotFound, clinic, n.token("v"))
		time.Sleep(time.Second) // The promise is about this time, and holds however slow the machine is.
		other.expectStatus(http.StatusUnauthorized, clinic, key.Key)
		other.expectStatus(http.StatusNotFound, clinic, n.token("v"))
		if reply := n.do(wire, "ZCARD", "clinics").String(); reply != "-NOAUTH the key has been revoked." {
			t.Errorf("an open connection got %s", reply)
		}
	}, withLogin)
}

func TestEachKeyAndUserHasARateLimitOfTheirOwn(t *testing.T) {
	t.Parallel()
	n := startNode(t, backEnds["embedded"](t), withLogin, func(c *server.Config) { c.Access.RateLimit = 2 })
	generous, err := n.client.CreateKey(t.Context(), client.Key{Role: "read", RateLimit: 5})
	n.check(err)
	key, wire := n.newKey("read").Key, n.dial()
	for range 2 {
		for credential, limit := range map[string]int{key: 2, generous.Key: 5, n.token("u"): 2, n.token("x"): 2} {
			for range limit {
				n.expectStatus(http.StatusOK, "/v1/bookings", credential)
				n.expectStatus(http.StatusOK, "/v1/bookings", adminKey)
			}
			if r := n.expectStatus(http.StatusTooManyRequests, "/v1/bookings", credential); r.header.Get("Retry-After") != "1" {
				t.Errorf("Retry-After is %q", r.header.Get("Retry-After"))
			}
		}
		another := claimsOf("u")
		another["jti"] = "another token of the same user"
		n.expectStatus(http.StatusTooManyRequests, "/v1/bookings", n.signed(another, jwtSecret))
		n.do(wire, "AUTH", key)
		if reply := n.do(wire, "ZCARD", "k").String(); reply != "-ERR that is more than the rate limit of 2 requests a second: retry in a second" {
			t.Errorf("the Redis port gave %s", reply)
		}
		n.advance(time.Second)
	}
}

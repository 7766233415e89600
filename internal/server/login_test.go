package server_test

import (
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/nearbydb/nearby/client"
	"github.com/nearbydb/nearby/internal/server"
)

const adminKey, jwtSecret = "the admin key", "a secret that is long enough for HS256"

func withLogin(c *server.Config) { c.Access.AdminKey, c.Access.Tokens.Secret = adminKey, jwtSecret }

func bearer(credential string) string { return "Authorization: Bearer " + credential }

func claimsOf(user string) jwt.MapClaims {
	return jwt.MapClaims{"sub": user, "exp": epoch.Add(time.Hour).Unix()}
}

// token returns an end user's, which lasts for the first hour.
func (n *node) token(user string) string { return n.signed(claimsOf(user), jwtSecret) }

func (n *node) signed(claims jwt.MapClaims, secret string) string {
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
	n.check(err)
	return token
}

func (n *node) newKey(role string, collections ...string) client.Key {
	key, err := n.client.CreateKey(n.t.Context(), client.Key{Role: role, Collections: collections})
	n.check(err)
	return key
}

// put sends a PUT as the admin, which is to succeed.
func (n *node) put(target, body string) {
	n.t.Helper()
	if r := n.send("PUT", target, body, bearer(adminKey)); r.status >= 300 {
		n.t.Fatalf("%s: %d %s", target, r.status, r.body)
	}
}

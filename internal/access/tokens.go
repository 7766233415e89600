package access

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/nearbydb/nearby/internal/model"
)

// TokenConfig says which JWTs stand for end users. With neither a secret nor a URL, none does.
type TokenConfig struct {
	Secret, JWKSURL  string
	Issuer, Audience string // if not empty, what a token must name
}

const (
	// tokenMemory is how long a token is trusted without a second look at its signature.
	tokenMemory = time.Minute
	// clockSkew is how early a token may come, since the login has a clock of its own. None may come late.
	clockSkew = time.Minute
	// The published keys are read this often, and sooner when a token names one that is unknown.
	keySetEvery, keySetSoonest = 5 * time.Minute, 10 * time.Second
	keySetTime                 = 3 * time.Second
)

type tokenReader struct {
	parser *jwt.Parser // nil if no tokens are taken
	secret []byte
	keySet keyfunc.Keyfunc
	now    func() time.Time
}

func newTokenReader(ctx context.Context, config TokenConfig, now func() time.Time, log *slog.Logger) (_ *tokenReader, err error) {
	r := &tokenReader{secret: []byte(config.Secret), now: now}
	var methods []string
	if config.Secret != "" {
		methods = append(methods, "HS256", "HS384", "HS512")
		if len(config.Secret) < 32 {
			log.Warn("--jwt-secret is shorter than 32 bytes: whoever holds one token may be able to guess it")
		}
	}
	if config.JWKSURL != "" {
		methods = append(methods, "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
		if r.keySet, err = followKeySet(ctx, config.JWKSURL, log); err != nil {
			return nil, fmt.Errorf("--jwks-url: %w", err)
		}
	}
	options := []jwt.ParserOption{jwt.WithValidMethods(methods), jwt.WithExpirationRequired(), jwt.WithTimeFunc(now), jwt.WithLeeway(clockSkew), jwt.WithIssuer(config.Issuer)}
	if config.Audience != "" {
		options = append(options, jwt.WithAudience(config.Audience))
	}
	if methods != nil {
		r.parser = jwt.NewParser(options...)
	}
	return r, nil
}

func followKeySet(ctx context.Context, address string, log *slog.Logger) (keyfunc.Keyfunc, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("write it as https://host/path")
	}
	warn := func(_ context.Context, err error) {
		log.Warn("the keys at --jwks-url cannot be read, and will be retried", "error", err)
	}
	return keyfunc.NewDefaultOverrideCtx(ctx, []string{address}, keyfunc.Override{
		HTTPTimeout: keySetTime, RateLimitWaitMax: keySetTime,
		RefreshInterval: keySetEvery, RefreshUnknownKID: rate.NewLimiter(rate.Every(keySetSoonest), 1),
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) { return warn },
	})
}

// read checks a token. It returns its user, and until when that finding holds.
func (r *tokenReader) read(ctx context.Context, token string) (user string, until model.Instant, _ error) {
	if r.parser == nil {
		return "", 0, model.Unidentified.Errorf("", "this server takes no tokens: start it with --jwt-secret or --jwks-url")
	}
	var claims jwt.RegisteredClaims
	_, err := r.parser.ParseWithClaims(token, &claims, func(t *jwt.Token) (any, error) {
		if _, shared := t.Method.(*jwt.SigningMethodHMAC); shared {
			return r.secret, nil
		}
		return r.keySet.KeyfuncCtx(ctx)(t)
	})
	switch {
	case errors.Is(err, jwt.ErrTokenUnverifiable): // The library's reason may name the address of the keys.
		err = errors.New("its algorithm or its signing key is unknown")
	case errors.Is(err, jwt.ErrTokenMalformed):
		err = errors.New("it must be a JWT whose sub is text, and whose exp is a number")
	case err == nil && !r.now().Before(claims.ExpiresAt.Time):
		err = jwt.ErrTokenExpired
	case err == nil:
		err = model.CheckName("sub", claims.Subject)
	}
	if err != nil {
		return "", 0, model.Unidentified.Errorf("", "the token is not valid: %.200v", err)
	}
	return claims.Subject, min(model.InstantOf(claims.ExpiresAt.Time), model.InstantOf(r.now().Add(tokenMemory))), nil
}

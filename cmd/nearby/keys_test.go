package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/nearbydb/nearby/client"
)

func TestKeysAreShownOnceAndStoredAsHashes(t *testing.T) {
	dir := t.TempDir()
	server := serve(t, dir, "--admin-key", "secret", writeFile(t, "shops.csv", "id,name,lon,lat\n1,Books,0,0\n"))
	t.Setenv("NEARBY_URL", server.Addr)
	t.Setenv("NEARBY_KEY", "secret")
	expectRun(t, true, "There are no API keys.", "keys", "list")

	var made client.Key
	output, _ := run(t, "keys", "create", "--collection", "shops", "--name", "web site", "--rate-limit", "70", "--json")
	check(t, json.Unmarshal([]byte(output), &made))
	expectRun(t, true, made.ID+"  read  shops                70  ", "keys", "list")
	expectRun(t, true, "Books", "search", "shops", "--key", made.Key)
	expectRun(t, false, "it takes the role admin", "keys", "list", "--key", made.Key)

	listed, _ := run(t, "keys", "list", "--json")
	kept := []byte(listed)
	files, _ := filepath.Glob(filepath.Join(dir, "data", "nearby.db*"))
	for _, file := range files {
		contents, err := os.ReadFile(file)
		check(t, err)
		kept = append(kept, contents...)
	}
	if bytes.Contains(kept, []byte(made.Key)) || bytes.Count(kept, []byte(made.ID)) < 2 {
		t.Error("the list and the database must have the key's id, and not the key")
	}

	expectRun(t, true, "The key is revoked.", "keys", "revoke", made.ID)
	expectRun(t, false, "the server needs a valid key", "search", "shops", "--key", made.Key)
}

func TestSettingsThatWouldNotGuardAreRefused(t *testing.T) {
	expectRun(t, false, "set --admin-key too", "serve", "--data", t.TempDir(), "--jwt-secret", "secret")
	expectRun(t, false, "give both --tls-cert and --tls-key", "serve", "--data", t.TempDir(), "--tls-key", "key.pem")
}

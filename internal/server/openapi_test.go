package server_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// facts lists what a part of an OpenAPI document promises, each with its path. It leaves out what is only for people.
func facts(into map[string]bool, path string, part json.RawMessage) {
	var members map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case json.Unmarshal(part, &members) == nil:
		into[path] = true
		for name, member := range members {
			if strings.HasSuffix(path, " properties") || !slices.Contains([]string{"info", "description", "summary", "tags"}, name) {
				facts(into, path+" "+name, member)
			}
		}
	case json.Unmarshal(part, &list) == nil:
		for _, element := range list {
			var parameter struct{ Name string }
			_ = json.Unmarshal(element, &parameter) // Other elements have no name.
			facts(into, path+" "+parameter.Name, element)
		}
	default:
		into[path+" "+string(part)] = true
	}
}

// -update saves the document once it has only grown.
func TestOpenAPIKeepsAllThatTheSavedCopyPromises(t *testing.T) {
	t.Parallel()
	const path = "testdata/openapi.json"
	n := startNode(t, backEnds["embedded"](t))
	saved, err := os.ReadFile(path)
	n.check(err)
	served, before, now := []byte(n.send(http.MethodGet, "/openapi.json", "").body), map[string]bool{}, map[string]bool{}
	facts(before, "", saved)
	facts(now, "", served)
	for _, fact := range slices.Sorted(maps.Keys(before)) {
		if !now[fact] {
			t.Errorf("this breaks clients: the document has lost%s", fact)
		}
	}
	for _, fact := range slices.Sorted(maps.Keys(now)) {
		operation, _, isParameter := strings.Cut(fact, " parameters ")
		if !before[fact] && isParameter && before[operation] && strings.HasSuffix(fact, " required true") {
			t.Errorf("this breaks clients: the document has gained%s", fact)
		} else if !before[fact] && !*update {
			t.Errorf("run with -update to save%s", fact)
		}
	}
	if *update && !t.Failed() {
		var indented bytes.Buffer
		n.check(json.Indent(&indented, served, "", " "))
		n.check(os.WriteFile(path, append(indented.Bytes(), '\n'), 0o644))
	}
}

func TestOpenAPIDescribesRoutesThatExist(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, n *node) {
		text := n.send(http.MethodGet, "/openapi.json", "").body
		var document struct {
			Paths      map[string]map[string]json.RawMessage
			Components struct{ Schemas map[string]json.RawMessage }
		}
		n.check(json.Unmarshal([]byte(text), &document))
		if document.Paths["/v1/search"]["post"] == nil {
			t.Fatal("the document lacks POST /v1/search")
		}
		for path, methods := range document.Paths {
			for method := range methods {
				r := n.send(strings.ToUpper(method), regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "x")+"?unknown=1", "")
				if r.status != http.StatusBadRequest || r.header.Get("Content-Type") != "application/problem+json" {
					t.Errorf("%s %s with an unknown parameter: %d %s", method, path, r.status, r.body)
				}
			}
		}
		for _, reference := range regexp.MustCompile(`"#/components/schemas/(\w+)"`).FindAllStringSubmatch(text, -1) {
			if document.Components.Schemas[reference[1]] == nil {
				t.Errorf("the schema %s is used but not defined", reference[1])
			}
		}
	})
}

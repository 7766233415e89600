package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nearbydb/nearby/internal/testenv"
)

// A step is a block of commands, and perhaps one with their output, in which … stands for any text within a line.
var step = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:```text\n(.*?)```)?")

func TestTheWalkThroughOfTheDirectory(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"bash", "curl", "openssl"} {
		_, err := exec.LookPath(program)
		testenv.Need(t, err)
	}
	page, err := os.ReadFile("../../docs/clinic-directory.md")
	check(t, err)
	steps, bin := step.FindAllStringSubmatch(string(page), -1), t.TempDir()
	server := serve(t, t.TempDir(), strings.Fields(strings.TrimPrefix(steps[0][1], "nearby serve"))...)
	self, err := os.Executable()
	check(t, err)
	check(t, os.Symlink(self, filepath.Join(bin, "nearby")))

	const mark = "end of the step\n"
	var script strings.Builder
	for _, s := range steps[1:] {
		script.WriteString(strings.ReplaceAll(s[1], "localhost:7380", server.Addr) + "echo " + mark)
	}
	shell := exec.CommandContext(t.Context(), "bash", "-ec", script.String())
	shell.Env = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "no_proxy=*")
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	for i, got := range strings.Split(string(output), mark)[:len(steps)-1] {
		commands, want := steps[i+1][1], steps[i+1][2]
		fits := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$").MatchString(got)
		if want != "" && !fits || want == "" && strings.Contains(got, `"detail"`) {
			t.Errorf("%sprinted\n%sand the page has\n%s", commands, got, want)
		}
	}
}

// Package testenv finds what tests need from outside the repository.
// What is missing skips the test, or fails it under CI=true.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Need ends the test if err says that something it needs is missing.
func Need(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatal(err)
	default:
		t.Skipf("skipped: %v", err)
	}
}

// DataFile returns the path of a file of public reference data. The data is
// not part of the repository: it lies in shared/data, beside the clone.
func DataFile(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(here, "../../../../shared/data", name)
	_, err := os.Stat(path)
	Need(t, err)
	return path
}

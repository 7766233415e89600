//go:build !unix

package peer

import "os/exec"

func dropRoot(string, ...*exec.Cmd) error { return nil }

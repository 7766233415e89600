// Package peer runs real servers, Nearby among them, on free loopback ports, for tests and the benchmark.
package peer

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"
)

const startTime = 3 * time.Minute

// Process is a running server.
type Process struct {
	Addr string // host:port

	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	err     error // of the exit, once exited is closed
	stop    os.Signal
}

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// start runs cmd with its output in a file in dir, and returns once ready reports no error.
func start(cmd *exec.Cmd, dir, addr string, stop os.Signal, ready func() error) (*Process, error) {
	log, err := os.CreateTemp(dir, "output-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Addr: addr, cmd: cmd, logPath: log.Name(), exited: make(chan struct{}), stop: stop}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	for timeout := time.After(startTime); ; {
		if err = ready(); err == nil {
			return p, nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-timeout:
			p.Kill()
		case <-p.exited:
			err = cmp.Or(p.err, err)
		}
		return nil, fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, p.Output())
	}
}

// PID returns the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output returns all that the server has printed.
func (p *Process) Output() string {
	output, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(output)
}

// Stop asks the server to stop, and returns an error unless it exits cleanly.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(p.stop); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.Kill()
	}
	<-p.exited
	return p.err
}

// Kill ends the server without warning, as kill -9 does.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have exited already.
	<-p.exited
}

package peer

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"
)

// FindMariaDB returns the path of MariaDB's server, which Debian keeps off a user's PATH.
func FindMariaDB() (string, error) {
	if path, err := exec.LookPath("mariadbd"); err == nil {
		return path, nil
	}
	path, err := exec.LookPath("/usr/sbin/mariadbd")
	if err != nil {
		return "", fmt.Errorf("MariaDB is not installed: %w", err)
	}
	return path, nil
}

// StartMariaDB makes a server's files in dir, which other users must be able to reach, and serves them. It does not flush its writes.
func StartMariaDB(dir string) (*Database, error) {
	path, err := FindMariaDB()
	if err != nil {
		return nil, err
	}
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(addr)
	options := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--innodb-flush-log-at-trx-commit=2", "--debug-no-sync"}
	install := exec.Command("mariadb-install-db", append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	server := exec.Command(path, append(options, "--bind-address="+host, "--port="+port, "--socket=socket", "--max-connections=500")...)
	if err := dropRoot(dir, install, server); err != nil {
		return nil, err
	}
	if output, err := install.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mariadb-install-db: %w\n%s", err, output)
	}
	d := &Database{urlFormat: "mysql://root@" + addr + "/%s", driver: "mysql", source: "root@tcp(" + addr + ")/"}
	d.Process, err = start(server, dir, addr, syscall.SIGTERM, func() error { return d.Exec("SELECT 1") })
	return d, err
}

package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/nearbydb/nearby/internal/model"
)

// Backup writes the embedded database, as of one moment, to a file that is new or empty. Writes go on meanwhile.
func (db *DB) Backup(ctx context.Context, path string) error {
	if db.Remote() {
		return model.Conflict.Errorf("", "the data is in a database server: back that up with its own tools, such as pg_dump or mysqldump --single-transaction")
	}
	source, err := openFile(db.path)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = source.ExecContext(ctx, "VACUUM INTO ?", path)
	return err
}

// Restore makes a data folder from a backup. It refuses a folder that has a database, and a file that is not a whole backup.
func Restore(ctx context.Context, backup io.Reader, dir string) error {
	path := filepath.Join(dir, FileName)
	if exists(path) || exists(path+"-wal") {
		return fmt.Errorf("%s holds a database already: move that folder away, or name another with --data", dir)
	} else if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "restoring-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, backup)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	} else if err := checkBackup(ctx, file.Name()); err != nil {
		return fmt.Errorf("it is not a whole backup of Nearby: %w", err)
	}
	return os.Rename(file.Name(), path)
}

func checkBackup(ctx context.Context, path string) error {
	db, err := openFile(path, "query_only(1)")
	if err != nil {
		return err
	}
	defer db.Close()
	var verdict string
	err = db.QueryRowContext(ctx, "SELECT quick_check FROM pragma_quick_check WHERE (SELECT COUNT(*) FROM collections, counters) >= 0").Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = errors.New(verdict)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

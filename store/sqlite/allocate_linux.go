package sqlite

import (
	"os"

	"golang.org/x/sys/unix"
)

// allocate gives a file further blocks without writing them, and reports whether it has. It tries only on file
// systems that really set such blocks aside.
func allocate(file *os.File, offset, bytes int64) bool {
	var system unix.Statfs_t
	fd := int(file.Fd())
	if unix.Fstatfs(fd, &system) != nil || system.Type != unix.EXT4_SUPER_MAGIC && system.Type != unix.XFS_SUPER_MAGIC {
		return false
	}
	return unix.Fallocate(fd, 0, offset, bytes) == nil
}

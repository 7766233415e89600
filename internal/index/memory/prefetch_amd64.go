package memory

import "unsafe"

// prefetch starts to load size bytes into the cache. It never faults.
//
//go:noescape
func prefetch(p unsafe.Pointer, size uintptr)

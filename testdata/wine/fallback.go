package main

import _ "unsafe" // for go:linkname

// Wine 8.0 answers Go's usual way to delete a file with "not implemented". This file is laid over
// cmd/paddock, and has Go delete as it does on FAT.
//
//go:linkname deleteAsOnFAT internal/syscall/windows.TestDeleteatFallback
var deleteAsOnFAT bool

func init() { deleteAsOnFAT = true }

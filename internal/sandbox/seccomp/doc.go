// Package seccomp has the filter of system calls that Linux's sandbox applies.
package seccomp

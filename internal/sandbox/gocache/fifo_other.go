//go:build !unix

package gocache

import "errors"

func makeFIFO(string) error { return errors.ErrUnsupported }

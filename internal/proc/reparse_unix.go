//go:build unix

package proc

func reparseData(string) []byte { return nil }

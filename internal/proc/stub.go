package proc

import (
	"bytes"
	"encoding/binary"
)

// appExecLinkTag is IO_REPARSE_TAG_APPEXECLINK, from [MS-FSCC] section 2.1.2.1.
const appExecLinkTag = 0x8000001B

// isStoreStub reports whether a file's reparse data is that of the python.exe or python3.exe which
// Windows puts on PATH to open the Store. A Python from the Store has the same path and tag, and only
// the alias's target differs. Its layout is undocumented, so the name is searched for, as uv's
// is_windows_store_shim does.
func isStoreStub(reparse []byte) bool {
	const header = 8
	if len(reparse) < header || binary.LittleEndian.Uint32(reparse) != appExecLinkTag {
		return false
	}
	ascii := bytes.ReplaceAll(reparse[header:], []byte{0}, nil) // of UTF-16
	return bytes.Contains(bytes.ToLower(ascii), []byte(`\appinstallerpythonredirector.exe`))
}

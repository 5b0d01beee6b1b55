package journal

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// differentialFormat is that of a checkpoint which has only its differences from a list.
const differentialFormat = 2

// newestFormats has the kinds of file that have more than format 1.
var newestFormats = map[string]int{"checkpoint": differentialFormat, "change": gitFormat}

// title is the first line of each file.
func title(kind string) string { return titleOf(kind, 1) }

func titleOf(kind string, format int) string {
	return "paddock " + kind + " " + strconv.Itoa(format) + "\n"
}

func checkTitle(line, kind, file string) (format int, err error) {
	digits, titled := strings.CutPrefix(strings.TrimSpace(line), "paddock "+kind+" ")
	switch found, err := strconv.Atoi(digits); {
	case !titled || err != nil || found < 1:
		return 0, damaged(file)
	case found > max(newestFormats[kind], 1):
		return 0, fault.New(fault.Unavailable, "%s has format %d, from a newer Paddock, and was left untouched", file, found).
			WithHint("the user can upgrade Paddock, or give this one another --state-dir")
	default:
		return found, nil
	}
}

func damaged(file string) error {
	return fault.New(fault.Unavailable, "%s is damaged, and was left untouched", file).
		WithHint("the user can look at it and move it away, or name another --state-dir")
}

// encoder builds a file: its title, then blocks, each with its length and checksum in front.
type encoder []byte

const blockHeader = 8

func (e *encoder) block(fill func()) {
	start := len(*e)
	*e = append(*e, make([]byte, blockHeader)...)
	fill()
	body := (*e)[start+blockHeader:]
	binary.LittleEndian.PutUint32((*e)[start:], uint32(len(body)))
	binary.LittleEndian.PutUint32((*e)[start+4:], crc32.ChecksumIEEE(body))
}

func (e *encoder) number(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *encoder) text(s string) {
	e.number(int64(len(s)))
	*e = append(*e, s...)
}

// decoder reads one block. After a failure it gives zero values, so one check at the end serves.
type decoder struct {
	format int
	rest   []byte
	failed bool
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.rest, d.failed = nil, true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// count reads the length of a list, each of whose items takes a byte at least.
func (d *decoder) count() int {
	n := d.number()
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.failed = nil, true
		return 0
	}
	return int(n)
}

func (d *decoder) bytes(n int) []byte {
	if n > len(d.rest) {
		d.rest, d.failed = nil, true
		return make([]byte, n)
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) text() string { return string(d.bytes(d.count())) }

// path reads a name that must stay inside the workspace.
func (d *decoder) path() string {
	rel := d.text()
	for name := range strings.SplitSeq(rel, "/") {
		d.failed = d.failed || name == "" || name == "." || name == ".."
	}
	return rel
}

// readBlocks checks a file's title, gives its first blocks to the readers in turn, and returns the
// offset of what follows. A file that is missing gives fs.ErrNotExist.
func readBlocks(name, kind string, readers ...func(*decoder)) (offset int64, err error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	in := bufio.NewReader(file)
	line, err := in.ReadSlice('\n')
	if err != nil {
		return 0, damaged(name)
	}
	format, err := checkTitle(string(line), kind, name)
	if err != nil {
		return 0, err
	}
	offset = int64(len(line))
	for _, read := range readers {
		var header [blockHeader]byte
		_, err := io.ReadFull(in, header[:])
		size := int64(binary.LittleEndian.Uint32(header[:]))
		offset += blockHeader + size
		if err != nil || offset > info.Size() {
			return 0, damaged(name)
		}
		d := decoder{format: format, rest: make([]byte, size)}
		if _, err := io.ReadFull(in, d.rest); err != nil || crc32.ChecksumIEEE(d.rest) != binary.LittleEndian.Uint32(header[4:]) {
			return 0, damaged(name)
		}
		read(&d)
		if d.failed || len(d.rest) > 0 {
			return 0, damaged(name)
		}
	}
	return offset, nil
}

// Kind is what a path stands for. The numbers are stored.
type Kind uint8

// The kinds. Unsaved marks a name that a checkpoint saw and could not keep.
const (
	Absent Kind = iota
	File
	Folder
	Link
	Unsaved
)

// State is what a path holds.
type State struct {
	Kind Kind
	// Mode has the permissions, with the setuid, setgid and sticky bits.
	Mode     fs.FileMode
	UID, GID uint32
	// Size and Hash describe a file, and Target a link.
	Size   int64
	Hash   text.Hash
	Target string
}

// specialBits pairs Go's bits with those of POSIX, which are the ones stored.
var specialBits = [...]struct {
	mode  fs.FileMode
	posix int64
}{{fs.ModeSetuid, 0o4000}, {fs.ModeSetgid, 0o2000}, {fs.ModeSticky, 0o1000}}

func (e *encoder) state(s *State) {
	e.number(int64(s.Kind))
	if s.Kind == File || s.Kind == Folder {
		mode := int64(s.Mode.Perm())
		for _, bit := range specialBits {
			if s.Mode&bit.mode != 0 {
				mode |= bit.posix
			}
		}
		e.number(mode)
		e.number(int64(s.UID))
		e.number(int64(s.GID))
	}
	switch s.Kind {
	case File:
		e.number(s.Size)
		*e = append(*e, s.Hash[:]...)
	case Link:
		e.text(s.Target)
	default:
	}
}

func (d *decoder) state() (s State) {
	kind := d.number()
	s.Kind = Kind(kind)
	if s.Kind == File || s.Kind == Folder {
		mode := d.number()
		s.Mode = fs.FileMode(mode).Perm()
		for _, bit := range specialBits {
			if mode&bit.posix != 0 {
				s.Mode |= bit.mode
			}
		}
		s.UID, s.GID = uint32(d.number()), uint32(d.number())
	}
	switch s.Kind {
	case File:
		s.Size = d.number()
		s.Hash = text.Hash(d.bytes(len(s.Hash)))
	case Link:
		s.Target = d.text()
	default:
	}
	d.failed = d.failed || kind < 0 || kind > int64(Unsaved) || s.Size < 0
	return s
}

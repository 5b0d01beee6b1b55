package gocache

import (
	"bufio"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const programArgument = "__gocache"

// canServe is set once, by Main.
var canServe bool

// Main must be called at the start of main. As the go command's GOCACHEPROG it never returns.
func Main() {
	canServe = true
	if len(os.Args) != 2 || os.Args[1] != programArgument {
		return
	}
	runtime.GOMAXPROCS(1) // requests are answered in turn, and idle threads would spin
	// The go command has made the folder, and sets the variable for all that it starts.
	if err := serve(os.Getenv("GOCACHE"), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "paddock: Go's build cache:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Program gives the value of GOCACHEPROG that starts an executable which calls Main.
func Program(executable string) (value string, ok bool) {
	for _, quote := range []string{`'`, `"`} { // the go command knows no escapes
		if canServe && !strings.Contains(executable, quote) {
			return quote + executable + quote + " " + programArgument, true
		}
	}
	return "", false
}

type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	Err           string    `json:",omitempty"`
	KnownCommands []string  `json:",omitempty"`
	Miss          bool      `json:",omitempty"`
	OutputID      []byte    `json:",omitempty"`
	Size          int64     `json:",omitempty"`
	Time          time.Time `json:",omitzero"`
	DiskPath      string    `json:",omitempty"`
}

// program answers one go command.
type program struct {
	own      store
	borrower *borrower
	in       *bufio.Reader
}

func serve(folder string, in io.Reader, out io.Writer) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	p := program{own: store{root}, borrower: &borrower{folder: folder}, in: bufio.NewReaderSize(in, 64<<10)}
	defer p.borrower.close()
	replies := json.NewEncoder(out)
	for reply := (response{KnownCommands: []string{"get", "put", "close"}}); ; {
		if err := replies.Encode(reply); err != nil {
			return err
		}
		asked, err := p.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		reply = p.answer(asked)
		reply.ID = asked.ID
	}
}

// next reads a request, up to its body. Each stands on one line, and blank lines lie between.
func (p *program) next() (asked request, err error) {
	var line []byte
	for len(line) <= 1 && err == nil {
		line, err = p.in.ReadSlice('\n')
	}
	if err == nil {
		err = json.Unmarshal(line, &asked)
	}
	return asked, err
}

func (p *program) answer(asked request) response {
	switch {
	case asked.Command == "close":
		p.borrower.close()
		p.own.trim(time.Now())
		return response{}
	case asked.Command == "get" && len(asked.ActionID) == len(id{}):
		return p.get(id(asked.ActionID))
	case asked.Command == "put" && len(asked.ActionID) == len(id{}) && len(asked.OutputID) == len(id{}):
		return p.put(id(asked.ActionID), entry{id(asked.OutputID), asked.BodySize, time.Now()})
	}
	return response{Err: "malformed request"}
}

func (p *program) get(action id) response {
	e, aged, found := lookup(plainFolder(p.own.Name()), action)
	if !found && p.borrower.borrow(action) {
		e, aged, found = lookup(plainFolder(p.own.Name()), action)
	}
	if !found {
		return response{Miss: true}
	}
	if aged {
		p.own.markUsed(action.file("a"), e.output.file("d"))
	}
	return response{OutputID: e.output[:], Size: e.size, Time: e.made, DiskPath: filepath.Join(p.own.Name(), e.output.file("d"))}
}

// put streams the body, a JSON string of base64, and reads all of it whatever becomes of the entry.
func (p *program) put(action id, e entry) response {
	encoded := io.LimitReader(p.in, int64(base64.StdEncoding.EncodedLen(int(e.size))))
	if e.size > 0 {
		_, _ = p.in.ReadSlice('"') // a broken stream fails the next request
	}
	err := p.own.put(action, e, fullReader{base64.NewDecoder(base64.StdEncoding, encoded)})
	if e.size > 0 {
		_, _ = io.Copy(io.Discard, encoded)
		_, _ = p.in.ReadSlice('"')
	}
	if err != nil {
		return response{Err: err.Error()}
	}
	p.own.markUsed(e.output.file("d"))
	return response{DiskPath: filepath.Join(p.own.Name(), e.output.file("d"))}
}

// lenderTimeout is how long a build waits for one entry before it goes on without the lender.
const lenderTimeout = 10 * time.Second

// borrower is the sandbox's end of the FIFOs. It connects at the first miss.
type borrower struct {
	folder          string
	requests, reply *os.File
	name            string
	answered        chan struct{}
	closed          bool
}

// borrow reports whether the lender has dealt with an action.
func (b *borrower) borrow(action id) bool {
	if b.closed || b.requests == nil && b.connect() != nil {
		b.close()
		return false
	}
	// The first newline ends whatever another program has left in the FIFO.
	if _, err := fmt.Fprintf(b.requests, "\n%x %s\n", action[:], b.name); err == nil {
		select {
		case <-b.answered:
			return true
		case <-time.After(lenderTimeout):
		}
	}
	b.close()
	return false
}

func (b *borrower) connect() (err error) {
	home, isDefault := strings.CutSuffix(b.folder, "/"+Folder())
	if !isDefault {
		return errors.New("the lender fills another cache")
	}
	// This fails at once if no lender has the FIFO open.
	b.requests, err = os.OpenFile(filepath.Join(home, requestsFile), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	b.name, b.answered = rand.Text(), make(chan struct{}, 1)
	path := filepath.Join(b.folder, replyFile(b.name))
	if err := makeFIFO(path); err != nil {
		return err
	}
	b.reply, err = os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	go func() { // a FIFO has no deadlines on macOS
		for signal := make([]byte, 1); ; b.answered <- struct{}{} {
			if _, err := b.reply.Read(signal); err != nil {
				return
			}
		}
	}()
	return nil
}

func (b *borrower) close() {
	if !b.closed && b.reply != nil {
		_, _ = os.Remove(b.reply.Name()), b.reply.Close()
	}
	b.closed = true
	_ = b.requests.Close() // it may be nil or closed
}

// fullReader fills each buffer. The base64 decoder gives 768 bytes at a time, and each would be a write.
type fullReader struct{ io.Reader }

func (r fullReader) Read(buffer []byte) (int, error) { return io.ReadFull(r.Reader, buffer) }

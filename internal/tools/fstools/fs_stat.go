package fstools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

type fsStatArgs struct {
	Path string `json:"path" arg:"required,path"`
}

// fileStat describes a link by its Target, and what it leads to by the other fields.
type fileStat struct {
	Path     string `json:"path"`
	Kind     string `json:"kind" enum:"file,folder,link,special file"`
	Target   string `json:"target,omitempty"`
	Size     int64  `json:"size"`
	Mode     string `json:"mode"`
	Modified string `json:"modified"`
	Hash     string `json:"hash,omitempty"`
	// Encoding is "binary", or what the file's mark declares.
	Encoding    string `json:"encoding,omitempty"`
	Lines       int    `json:"lines,omitempty"`
	LineEndings string `json:"line_endings,omitempty" enum:"lf,crlf,cr,mixed,none"`
	registry.Footer
}

func fsStatTool() *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_stat", Title: "Describe a path",
		InScript:    registry.OnStagedView,
		Description: "Kind, size, mode, time, link target, full hash and line endings of a path, binary files included.",
	}, statPath)
}

func statPath(ctx context.Context, call *registry.Call, args fsStatArgs) (fileStat, error) {
	ws := call.Workspace
	path, err := ws.ResolveEntry(args.Path)
	if err != nil {
		return fileStat{}, err
	}
	info, err := ws.Stat(path)
	if err != nil {
		return fileStat{}, err
	}
	stat := fileStat{Path: path.String(), Kind: info.Kind.String(), Target: info.Target}
	if info.Kind == workspace.Link {
		path, err = ws.Resolve(args.Path)
		switch {
		case fault.Is(err, fault.NotFound):
			stat.Note("the link leads nowhere")
		case err != nil:
			return fileStat{}, err
		default:
			info, err = ws.Stat(path)
			if err != nil {
				return fileStat{}, err
			}
		}
	}
	stat.Mode, stat.Modified = fmt.Sprintf("%04o", info.Mode.Perm()), info.ModTime.UTC().Format(time.RFC3339)
	if info.Kind != workspace.Regular {
		return stat, nil
	}
	file, err := ws.Open(path)
	if err != nil {
		return fileStat{}, err
	}
	defer file.Close()
	stream, err := newTextStream(ctx, file, "")
	if err != nil {
		return fileStat{}, err
	}
	var endings text.Endings
	if _, err := io.Copy(&endings, stream); err != nil {
		return fileStat{}, err
	}
	stat.Size, stat.Hash = file.Size(), stream.hash().Full()
	stat.Encoding = "binary"
	if text.IsUTF32(stream.head) {
		stat.Note("stored as UTF-32, which is not supported")
	}
	if !stream.binary() {
		stat.Encoding, stat.Lines, stat.LineEndings = "", stream.lines(), endings.Style()
		if stream.format.Mark != "" {
			stat.Encoding = cmp.Or(stream.format.Name, "utf-8") + " with a byte-order mark"
		}
	}
	return stat, nil
}

func (s fileStat) Text() string {
	out := text.QuotePath(s.Path) + " " + s.Kind
	if s.Target != "" {
		out += " to " + text.QuotePath(s.Target)
	}
	if s.Hash != "" {
		out += ", " + text.Count(int(s.Size), "byte")
	}
	out += ", mode " + s.Mode + ", modified " + s.Modified + "\n"
	if s.Hash == "" {
		return out
	}
	out += s.Hash + "\n"
	if s.LineEndings != "" {
		out += text.Count(s.Lines, "line") + ", line endings " + s.LineEndings
		if s.Encoding != "" {
			out += ", "
		}
	}
	return out + s.Encoding
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"paddock/internal/registry"
	"paddock/internal/text"
)

// doctorReport is doctor's report, and the worst status in it.
type doctorReport struct {
	rows   []string
	status int
}

func (c *doctorReport) note(mark, subject, detail string) {
	c.rows = append(c.rows, mark+"\t"+subject+"\t"+detail)
}

// check notes a subject and reports whether it is in order. An error raises the exit status.
func (c *doctorReport) check(subject, detail string, err error, status int) bool {
	if err != nil {
		c.note("FAIL", subject, describe(err))
		c.status = max(c.status, status)
		return false
	}
	c.note("ok", subject, detail)
	return true
}

// doctor checks what the operator sets up, then prints the replies of the SelfCheck tools. It fails if
// something that is granted cannot work. A missing language server is advice.
func doctor(ctx context.Context, line *commandLine) error {
	if line.remote.selfTest {
		return runSelfTest(ctx)
	}
	var c doctorReport
	settings, err := line.settings()
	ready := c.check("config", cmp.Or(line.configFile, "none; --config names one"), err, statusUsage)
	if ready {
		c.checkSettings(settings)
	}
	root, source, err := line.root()
	ready = c.check("workspace", fmt.Sprintf("%s (from %s)", root, source), err, statusUsage) && ready
	if warning := rootWarning(root); warning != "" {
		c.note("warn", "workspace", warning)
	}
	var reports strings.Builder
	if ready {
		c.askTools(ctx, settings, root, &reports)
	}
	if ready && settings.trusted() {
		reports.WriteString(c.checkRunning(settings, root))
	}
	if err := emit(versionLine() + "\n" + table(c.rows) + reports.String()); err != nil || c.status == statusOK {
		return err
	}
	return exit(c.status)
}

func (c *doctorReport) checkSettings(s settings) {
	if !s.trusted() {
		c.note("ok", "profile", "read-only; --security-profile trusted adds writes and language servers, and --allow-run programs too")
	} else {
		c.note("ok", "profile", "trusted")
		err := errors.New("there is no home folder")
		if s.StateDir != "" {
			err = probeFolder(s.StateDir)
		}
		if err != nil {
			err = fmt.Errorf("%w; name a writable folder with --state-dir", err)
		}
		c.check("state", s.StateDir, err, statusFailed)
		c.noteStorage(s.StateDir)
	}
	if s.AuditLog == "" {
		c.note("ok", "audit log", "off; --audit-log names a file")
		return
	}
	file, err := os.OpenFile(s.AuditLog, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		err = file.Close()
	} else if errors.Is(err, fs.ErrNotExist) {
		err = probeFolder(filepath.Dir(s.AuditLog))
	}
	c.check("audit log", s.AuditLog, err, statusUsage)
}

// probeFolder says whether a folder can be written or made, and leaves nothing behind.
func probeFolder(dir string) error {
	for {
		// Windows would say of a name below a file that it is missing.
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is not a folder", dir)
		}
		probe, err := os.MkdirTemp(dir, ".paddock-doctor-")
		if err == nil {
			return os.Remove(probe)
		}
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return fmt.Errorf("cannot write in %s: %w", dir, err)
		}
		dir = filepath.Dir(dir)
	}
}

func (c *doctorReport) askTools(ctx context.Context, s settings, root string, reports *strings.Builder) {
	s.AuditLog = "" // these calls are the operator's, not a client's
	app, err := open(s, root)
	if err != nil {
		c.check("tools", "", err, statusUsage)
		return
	}
	defer app.close()
	c.note("ok", "tools", text.Count(len(app.registry.Tools()), "tool")+" granted")
	for _, tool := range app.registry.Tools() {
		if !tool.SelfCheck {
			continue
		}
		name := tool.Name
		if reply := app.registry.Call(ctx, registry.Request{Tool: name}); reply.Err != nil {
			c.check(name, "", reply.Err, statusFailed)
		} else {
			fmt.Fprintf(reports, "\n%s:\n%s", name, reply.Text()+suggestedScripts(s, reply.Result))
		}
	}
}

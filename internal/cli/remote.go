package cli

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"paddock/internal/config"
	"paddock/internal/mcpserver"
	"paddock/internal/remote"
)

// remoteFlags are those that one command takes: serve, auth, host-config or doctor.
type remoteFlags struct {
	remote.Addresses
	force, all, wsl, write, selfTest bool
	// owners maps each flag that was given to the one command that takes it.
	owners map[string]string
}

func (f *remoteFlags) declare(set *flag.FlagSet) {
	f.Listen, f.owners = remote.DefaultListen, map[string]string{}
	declare := func(as func(string, string, func(string) error), owner, name, usage string, take func(string) error) {
		as(name, owner+": "+usage, func(value string) error {
			f.owners[name] = owner
			return take(value)
		})
	}
	toggle := func(on *bool) func(string) error {
		return func(value string) (err error) {
			*on, err = strconv.ParseBool(value)
			return err
		}
	}
	declare(set.Func, "serve", "listen", "the `HOST:PORT` to listen on ("+remote.DefaultListen+")", func(value string) error {
		f.Listen = value
		return remote.CheckListen(value)
	})
	declare(set.Func, "serve", "public-url", "the https `ORIGIN` of your tunnel", func(value string) (err error) {
		f.Public, err = remote.ParsePublicURL(value)
		return err
	})
	declare(set.Func, "serve", "allowed-host", "one more `HOST` that requests may name", func(value string) error {
		host, err := remote.ParseHost(value)
		f.AllowedHosts = append(f.AllowedHosts, host)
		return err
	})
	declare(set.BoolFunc, "auth init", "force", "replace the password", toggle(&f.force))
	declare(set.BoolFunc, "auth revoke", "all", "end every grant", toggle(&f.all))
	declare(set.BoolFunc, "host-config", "wsl", "for a host on Windows, which starts this Paddock through wsl.exe", toggle(&f.wsl))
	declare(set.BoolFunc, "host-config", "write", "merge the entry into the host's own file, and keep a backup", toggle(&f.write))
	declare(set.BoolFunc, "doctor", "self-test", "try reading, editing, Git and the sandbox on a temporary workspace", toggle(&f.selfTest))
}

// check refuses a flag that the command would ignore.
func (f *remoteFlags) check(words []string) error {
	for _, name := range slices.Sorted(maps.Keys(f.owners)) {
		if owner := f.owners[name]; !strings.HasPrefix(strings.Join(words, " ")+" ", owner+" ") {
			return fmt.Errorf("--%s applies only to `paddock %s`", name, owner)
		}
	}
	return nil
}

func serveHTTP(ctx context.Context, line *commandLine) error {
	s, err := line.settings()
	if err != nil {
		return err
	}
	options := remote.Options{Addresses: line.remote.Addresses, Log: os.Stderr}
	options.MCP = mcpserver.Options{Version: version(), Structured: s.Structured}
	roots, err := line.roots()
	if err != nil {
		return err
	}
	options.Store, options.Password, err = credentials(s)
	if err != nil {
		return err
	}
	if s.AuditLog != "" {
		file, err := openAuditLog(s.AuditLog)
		if err != nil {
			return fmt.Errorf("cannot open the audit log: %w", err)
		}
		defer file.Close()
		options.Log = file
	}

	// A read-only grant gets layers of its own, in which no writer was built and only hooks can start.
	s.audit, s.served = options.Log, roots
	readOnly := s
	readOnly.Profile = config.ReadOnly
	for _, path := range roots {
		warnAbout(path)
		reader, err := open(readOnly, path)
		if err != nil {
			return err
		}
		defer reader.close()
		root := remote.Root{Path: path, ReadOnly: reader.registry}
		if s.trusted() {
			writer, err := openToServe(s, path)
			if err != nil {
				return err
			}
			defer writer.close()
			root.Trusted = writer.registry
		}
		options.Roots = append(options.Roots, root)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a reader of the log may go away
	return remote.Serve(ctx, options)
}

// roots gives every --workspace, or else the one root that other commands would take, with links resolved.
func (line *commandLine) roots() (roots []string, err error) {
	named := line.workspaces
	if len(named) == 0 {
		named = []string{""}
	}
	for _, dir := range named {
		one := commandLine{workspace: dir, allowCwd: line.allowCwd}
		root, _, err := one.root()
		if err != nil {
			return nil, err
		}
		root, err = filepath.EvalSymlinks(root)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

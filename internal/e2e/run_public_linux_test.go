package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func pemBlock(label string) string {
	return "-----BEGIN " + label + "-----\nQUJD\n-----END " + label + "-----\n"
}

// runScript gives the reply to a shell script that has ended.
func runScript(client *testkit.Client, script string) string {
	return finished(client, client.OK("run_command", shellCommand(script)))
}

// wantReadable checks which of the files a run can read.
func wantReadable(t *testing.T, client *testkit.Client, shown, hidden []string) {
	t.Helper()
	reply := runScript(client, "for f in "+strings.Join(append(hidden, shown...), " ")+"; do cat $f >/dev/null 2>&1 && echo $f; done; true")
	if _, output, _ := strings.Cut(reply, "\n"); !strings.HasPrefix(output, strings.Join(shown, "\n")+"\n[") {
		t.Errorf("want only %q to be read:\n%s", shown, reply)
	}
}

func TestARunSeesOfDeniedFilesOnlyWhatGitGivesIt(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{".npmrc": "fund=false\n", "tests/.env": "A=1\n", "tests/.aws/config": "[default]\n", ".env.example": "A=\n"})
	testkit.Symlink(t, repo.Dir, ".env", ".env.example")
	repo.Commit("link")
	client := serveRuns(t, repo.Dir, trustedCommands+"[paths]\ndeny = [\"operator.pem\", \"ops/.aws/config\"]\n")
	wantMatch(t, runScript(client, `git diff --exit-code && test -z "$(git status --porcelain)"`), `^exit 0 `)
	wantMatch(t, runScript(client, `echo x >>.npmrc || rm tests/.env || mv tests spec || echo x >tests/.aws/new`), `^exit [1-9]`)
	client.Fails("denied", "fs_read", testkit.Args{"path": ".npmrc"})

	repo.Write(testkit.Files{
		".paddockignore": "listed.pem\n", "listed.pem": "1", "operator.pem": "2", "ops/.aws/config": "3", "edited.pem": "4", "mixed/.aws/config": "5", "linked.pem": "6",
	})
	repo.Commit("more")
	repo.Write(testkit.Files{"edited.pem": "7", "mixed/.aws/credentials": "8", "untracked.pem": "fund=false\n"})
	testkit.Symlink(t, repo.Dir, "sub/operator.pem", "../linked.pem")
	wantReadable(t, client, []string{".npmrc", "tests/.env", "tests/.aws/config", ".env"},
		[]string{"listed.pem", "operator.pem", "ops/.aws/config", "edited.pem", "mixed/.aws/config", "mixed/.aws/credentials", "untracked.pem", "linked.pem"})

	// From a sub-folder the objects are out of sight.
	wantMatch(t, runScript(serveRuns(t, filepath.Join(repo.Dir, "tests"), trustedCommands), "cat .env"), `(?s)^exit 1 .*hidden from the run: \.env;`)
}

func TestARunSeesThePublicDataOfPackages(t *testing.T) {
	t.Parallel()
	const site = ".venv/lib/python3.12/site-packages/"
	certificate := "# Issuer: CN=Test\n" + pemBlock("CERTIFICATE")
	repo := testkit.NewRepo(t, testkit.Files{".gitignore": ".venv/\nnode_modules/\n"})
	repo.Write(testkit.Files{
		site + "certifi/cacert.pem": certificate + certificate, site + "a/both.pem": certificate + pemBlock("PRIVATE"+" KEY"), site + "a/bare.key": "0123\n",
		"node_modules/a/secrets.json": `{"title":"Secrets"}`, "node_modules/b/secrets.json": `{"token":"` + testkit.Token(1) + `"}`, "node_modules/a/.env": "A=1\n",
		"node_modules/app/credentials.json": "{}", "app/credentials.json": "{}", "app/cacert.pem": certificate,
	})
	client := serveRuns(t, repo.Dir, trustedCommands)
	wantReadable(t, client, []string{site + "certifi/cacert.pem", "node_modules/a/secrets.json"}, []string{
		site + "a/both.pem", site + "a/bare.key", "node_modules/b/secrets.json", "node_modules/a/.env", "node_modules/app/credentials.json", "app/cacert.pem",
	})
	wantMatch(t, runScript(client, "rm -r "+site+"certifi"), `^exit 0 `)
	if reply := runScript(client, "echo process.env is unset; exit 1"); strings.Contains(reply, "hidden") {
		t.Error(reply)
	}
}

func TestABareRepositoryServesAsAFixtureAndCannotBePlanted(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"a.txt": "a\n", "fixtures/mine/notes": "mine\n"})
	repo.Git("clone", "-q", "--bare", ".", "fixtures/simple.git")
	repo.Write(testkit.Files{"fixtures/simple.git/refs/.keep": ""})
	repo.Commit("fixture")
	const use = `git clone -q fixtures/simple.git $(mktemp -d) && ! echo x >>fixtures/simple.git/config && ! touch fixtures/simple.git/commondir`
	client := serveRuns(t, repo.Dir, trustedCommands)
	wantMatch(t, runScript(client, use+" && git diff --exit-code"), `^exit 0 `)
	client.Fails("denied", "fs_read", testkit.Args{"path": "fixtures/simple.git/config"})

	repo.Write(testkit.Files{"fixtures/simple.git/untracked": ""})
	wantMatch(t, runScript(client, use), `(?s)^exit [1-9].*hidden from the run: fixtures/simple.git;`)

	client = serveRuns(t, repo.Dir, trustedCommands+"[paths]\nallow = [\"fixtures/**\"]\n")
	wantMatch(t, runScript(client, use), `^exit 0 `)
	client.OK("fs_read", testkit.Args{"path": "fixtures/simple.git/config"})
	client.Fails("denied", "fs_write", testkit.Args{"path": "fixtures/simple.git/hooks/post-update", "content": "true\n"})
	wantMatch(t, runScript(client, "git init -q --bare fixtures/mine"), `protected files: fixtures/mine/HEAD;`)
	testkit.Read(t, repo.Dir, "fixtures/mine/notes")
}

func TestAllowDoesNotLiftTheWorkspacesOwnGitFolder(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"a.txt": "a\n"})
	testkit.Must(t, os.Rename(filepath.Join(repo.Dir, ".git"), filepath.Join(repo.Dir, "own.git")))
	repo.Write(testkit.Files{".git": "gitdir: own.git\n"})
	serveRuns(t, repo.Dir, trustedCommands+"[paths]\nallow = [\"*.git\"]\n").Fails("denied", "fs_read", testkit.Args{"path": "own.git/config"})
}

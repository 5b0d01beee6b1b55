package proc

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// maxBatchLine is cmd.exe's limit, from Microsoft's "Command prompt (Cmd.exe) command-line string limitation".
const maxBatchLine = 8191

// isBatchFile reports whether Windows would hand a program to cmd.exe, as it does npm's .cmd shims.
// It ignores the dots and spaces that end a name.
func isBatchFile(path string) bool {
	name := strings.ToLower(strings.TrimRight(path, ". "))
	return strings.HasSuffix(name, ".cmd") || strings.HasSuffix(name, ".bat")
}

// batchCommandLine is the line on which cmd.exe runs a script and gives it each argument as text. Go
// quotes for CommandLineToArgvW, which cmd.exe does not follow (see exec.Command).
//
// The switches are in Microsoft's page "cmd": /d skips the registry's AutoRun, /v:off makes ! text,
// and /s removes the outermost quotes and no others. Within quotes & | < > ^ ( ) are text, here and
// where the script expands %*. A quote, a percent sign and a line break never are, and are refused.
func batchCommandLine(script string, args []string) (string, error) {
	for _, r := range script + strings.Join(args, "") {
		if r == '"' || r == '%' || r < ' ' && r != '\t' {
			return "", fmt.Errorf("it is a batch file, and cmd.exe would not take the %q in its path or arguments as text", r)
		}
	}
	words := []string{`"` + script + `"`}
	for _, arg := range args {
		words = append(words, quoteForBatch(arg))
	}
	line := `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
	if len(utf16.Encode([]rune(line))) > maxBatchLine {
		return "", errors.New("it is a batch file, and its arguments are longer than cmd.exe takes")
	}
	return line, nil
}

// quoteForBatch leaves a plain word bare, since scripts compare %1 with its quotes.
func quoteForBatch(word string) string {
	special := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-_./\:+@`, r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	// The program behind a shim would read a backslash before the closing quote as an escape.
	backslashes := word[len(strings.TrimRight(word, `\`)):]
	return `"` + word + backslashes + `"`
}

package shell

import "mvdan.cc/sh/v3/syntax"

// ParseCommands parses a script, and gives the words of each command in it. A word that holds an
// expansion is given as its source text.
func ParseCommands(source string) (commands [][]string, err error) {
	file, err := parse(source)
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				words[i] = plainText(word.Parts)
				if words[i] == "" {
					words[i] = source[word.Pos().Offset():word.End().Offset()]
				}
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands, nil
}

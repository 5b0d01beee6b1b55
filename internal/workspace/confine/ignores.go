package confine

import "paddock/internal/ignore"

// UserExcludesFile is the path, if any, of the user's own list of what Git ignores in every repository.
func (s *Survey) UserExcludesFile() string {
	if repo, _ := s.view.Repository(); repo != nil {
		return repo.UserExcludesFile()
	}
	return ""
}

// Ignores reports whether Git would leave out a new file in a new folder at the root.
func (s *Survey) Ignores(folder, file string) bool {
	var rules *ignore.Stack
	for _, excludes := range s.view.RulesRepository().Excludes() {
		rules = rules.Push("", ignore.Parse(string(excludes)))
	}
	content, _ := s.view.ReadRules(".gitignore") // as git, which skips one it cannot read
	rules = rules.Push("", ignore.Parse(content))
	return rules.Ignores(folder, true) || rules.Ignores(folder+"/"+file, false)
}

package agent

import (
	_ "embed"
	"fmt"
	"strings"
)

// Guide is the one page that an agent needs, in the format of a skill file.
//
//go:embed SKILL.md
var Guide string

// HelpLine lays out one row of a help page.
func HelpLine(term, meaning string) string {
	const width = 34
	if len(term) >= width {
		return fmt.Sprintf("  %s\n  %*s%s\n", term, width, "", meaning)
	}
	return fmt.Sprintf("  %-*s%s\n", width, term, meaning)
}

// VerbHelp lists the agent's verbs, a row each.
func VerbHelp() string {
	var text strings.Builder
	for _, v := range verbTable {
		if v.help != "" {
			text.WriteString(HelpLine(v.synopsis(), v.help))
		}
	}
	return text.String()
}

// FlagHelp lists the flags that the agent's verbs share, a row each.
func FlagHelp() string {
	var text strings.Builder
	for _, f := range flags {
		if f.help != "" {
			text.WriteString(HelpLine("--"+f.name()+" "+f.arg, f.help))
		}
	}
	return text.String()
}

func (v *verb) helpText() string {
	text := "Usage: keyusher " + v.synopsis() + "\n"
	if about := v.help + v.note; about != "" {
		text += "\n" + strings.ToUpper(about[:1]) + about[1:] + ".\n"
	}
	if _, others, ok := strings.Cut(v.names, " "); ok {
		text += "Also spelt: " + strings.ReplaceAll(others, " ", ", ") + ".\n"
	}
	return text + "\nFlags:\n" + FlagHelp()
}

// VerbNames lists the agent's verbs in our own spelling.
func VerbNames() []string {
	var names []string
	for _, v := range verbTable {
		if v.help != "" {
			names = append(names, v.name())
		}
	}
	return names
}

// FlagNames lists the flags that help shows for a verb.
func FlagNames(verbName string) []string {
	var names []string
	if v := findVerb(verbName); v != nil {
		for word := range strings.FieldsSeq(v.args) {
			if word = strings.Trim(word, "[]"); strings.HasPrefix(word, "--") {
				names = append(names, word)
			}
		}
	}
	for _, f := range flags {
		if f.help != "" {
			names = append(names, "--"+f.name())
		}
	}
	return names
}

// FlagChoices lists the values of a flag that has only a few.
func FlagChoices(name string) []string {
	if f := findFlag(name); f != nil && looksLikeFlag(name) && strings.Contains(f.arg, "|") {
		return strings.Split(f.arg, "|")
	}
	return nil
}

package agent

import (
	"cmp"
	"strings"
)

// readConfirm takes no text, so that a password that the agent believes it knows is never sent.
func readConfirm(c *Command, words []string) error {
	if c.Target = cmp.Or(c.Target, strings.Join(words, " "), c.described); is(c.Target, "password code access") {
		c.Target = ""
	}
	if c.Text != "" || len(words) > 1 && isRef(words[0]) {
		return c.misuse("confirm takes at most the field; the secret comes from the vault")
	}
	return nil
}

func readKeep(c *Command, words []string) error {
	if c.Name = cmp.Or(c.Name, c.Text); c.Name == "" && len(words) > 0 {
		c.Name, words = words[len(words)-1], words[:len(words)-1]
	}
	if len(words) > 1 && is(words[len(words)-1], "as") {
		words = words[:len(words)-1]
	}
	if c.Target, c.Text = cmp.Or(c.Target, strings.Join(words, " "), c.described), ""; c.Target == "" || c.Name == "" {
		return c.misuse("name the field or text that has the secret, and then a name to keep it under")
	}
	return nil
}

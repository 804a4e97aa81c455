package backend

import (
	"encoding/json"
	"strings"

	"keyusher/fault"
)

func parseJSON(n name, path string, output []byte) (Values, error) {
	v, err := Values{}.WithJSON(output)
	return n.checked(path, v, err)
}

// parsePass reads a password on the first line, and "key: value" lines below it.
func parsePass(n name, path string, output []byte) (Values, error) {
	password := FirstLine(output).Reveal()
	_, rest, _ := strings.Cut(string(output), "\n")
	// Given a folder, pass succeeds: it prints the folder's name and its tree.
	if password == path && (rest == "" || strings.IndexAny(rest, "├└|`") == 0) {
		return Values{}, n.missing(path, "that is a folder; name an entry inside it")
	}
	var pairs []pair
	if strings.HasPrefix(password, "otpauth://") { // an entry of pass-otp alone
		rest = string(output)
	} else {
		pairs = append(pairs, pair{"password", password})
	}
	for line := range strings.Lines(rest) {
		key, value, _ := strings.Cut(line, ":")
		if key == "otpauth" {
			value = line
		}
		pairs = append(pairs, pair{strings.TrimSpace(key), strings.TrimSpace(value)})
	}
	return n.valuesOf(path, pairs)
}

// parse1Password reads the output of `op item get --format json`.
func parse1Password(n name, path string, output []byte) (Values, error) {
	var item struct {
		Fields []struct{ Type, Purpose, Label, Value string }
	}
	if json.Unmarshal(output, &item) != nil {
		return n.checked(path, Values{}, notAnItem("op item get {path} --format json --reveal"))
	}
	var pairs []pair
	for _, field := range item.Fields {
		switch {
		case field.Purpose == "USERNAME" || field.Purpose == "PASSWORD":
			pairs = append(pairs, pair{field.Purpose, field.Value})
		case field.Type == "OTP":
			pairs = append(pairs, pair{"totp", field.Value})
		case strings.HasPrefix(field.Label, fieldPrefix):
			pairs = append(pairs, pair{field.Label, field.Value})
		}
	}
	return n.valuesOf(path, pairs)
}

// parseBitwarden reads the output of `bw get item`.
func parseBitwarden(n name, path string, output []byte) (Values, error) {
	const textField, hiddenField = 0, 1
	var item struct {
		ID, Name    string
		DeletedDate string
		Login       struct{ Username, Password, TOTP string }
		Fields      []struct {
			Name, Value string
			Type        int
		}
	}
	if json.Unmarshal(output, &item) != nil {
		return n.checked(path, Values{}, notAnItem("bw get item {path} --nointeraction"))
	}
	// bw searches, and would hand over any one item that merely mentions the path.
	if !strings.EqualFold(item.ID, path) && item.Name != path {
		return Values{}, n.missing(path, "refer to the item by its ID or its exact name")
	}
	if item.DeletedDate != "" {
		return Values{}, n.missing(path, "that item is in the trash; restore it, or refer to the one that took its place")
	}
	pairs := []pair{{"username", item.Login.Username}, {"password", item.Login.Password}, {"totp", item.Login.TOTP}}
	for _, field := range item.Fields {
		if field.Type == textField || field.Type == hiddenField {
			pairs = append(pairs, pair{fieldPrefix + field.Name, field.Value})
		}
	}
	return n.valuesOf(path, pairs)
}

func notAnItem(recipe string) error {
	return fault.New("secret_malformed", "the program did not print an item as JSON", "run it as: "+recipe)
}

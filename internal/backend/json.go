package backend

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"keyusher/fault"
	"keyusher/internal/totp"
	"keyusher/secret"
)

// WithJSON returns the values changed by an object with any of the keys
// username, password, totp and fields. An absent or null key keeps its value,
// and an empty string removes it. Errors never quote the input.
func (v Values) WithJSON(content []byte) (Values, error) {
	content = DecodeText(content)
	if !utf8.Valid(content) {
		return v, badJSON("is not UTF-8 text")
	}
	if len(bytes.TrimSpace(content)) == 0 {
		return v, badJSON("is empty")
	}
	var object map[string]json.RawMessage
	err := json.Unmarshal(content, &object)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := content[:syntax.Offset]
		return v, badJSON(fmt.Sprintf("is malformed at line %d, byte %d",
			bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')-1))
	}
	if err != nil || object == nil {
		return v, badJSON("is not an object")
	}
	v.Fields = maps.Clone(v.Fields)
	seen := map[string]bool{}
	for key, raw := range object {
		key = strings.ToLower(strings.TrimSpace(key))
		if seen[key] {
			return v, badJSON("has one key in two spellings")
		}
		seen[key] = true
		if err := v.setJSON(key, raw); err != nil {
			return v, err
		}
	}
	return v, nil
}

func (v *Values) setJSON(key string, raw json.RawMessage) (err error) {
	if key == "fields" {
		return v.setJSONFields(raw)
	}
	text, isText := jsonText(raw)
	switch {
	case key != "username" && key != "password" && key != "totp":
		return badJSON("has a key other than username, password, totp and fields")
	case string(raw) == "null":
	case !isText:
		return badJSON("has a " + key + " that is not a string")
	case key == "username":
		v.Username = secret.New(text)
	case key == "password":
		v.Password = secret.New(text)
	default:
		v.TOTP, err = totp.Parse(text)
	}
	return err
}

func (v *Values) setJSONFields(raw json.RawMessage) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return badJSON("has fields that are not an object")
	}
	for name, raw := range fields {
		if string(raw) == "null" {
			continue
		}
		text, isText := jsonText(raw)
		if !isText || strings.TrimSpace(name) == "" {
			return badJSON("has a field with no name, or one that is not a string")
		}
		v.SetField(name, text)
	}
	return nil
}

// jsonText returns a string, or a number as it is written: people leave the
// quotes off a PIN.
func jsonText(raw json.RawMessage) (text string, ok bool) {
	if json.Unmarshal(raw, &text) == nil {
		return text, true
	}
	var number json.Number
	err := json.Unmarshal(raw, &number)
	return number.String(), err == nil
}

func badJSON(cause string) error {
	return fault.New("bad_json", "the JSON of the values "+cause,
		`write {"username": "…", "password": "…", "totp": "…", "fields": {"company": "…"}}, leaving out what the site does not need`)
}

package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"keyusher/fault"
)

// readScreenshot takes an element to bring into sight and a file, each optional.
func readScreenshot(c *Command, words []string) error {
	if len(words) == 2 || len(words) == 1 && (isRef(words[0]) || isSelector(words[0]) && !namesPicture(words[0])) {
		c.Target, words = shift(words)
	}
	if len(words) > 1 {
		return c.misuse("a screenshot goes into one file")
	}
	if len(words) == 1 {
		c.file = words[0]
	}
	if c.Target != "" {
		c.notes = append(c.notes, "the picture is of the whole window, with that element scrolled into it")
	}
	if namesPicture(c.file) && !strings.EqualFold(filepath.Ext(c.file), ".png") {
		c.notes = append(c.notes, "the picture is a PNG, whatever its file is called")
	}
	return nil
}

func namesPicture(word string) bool {
	return is(strings.TrimPrefix(filepath.Ext(word), "."), "png jpg jpeg webp")
}

// savePicture moves a result's picture into the command's file, or into a new temporary one.
func (c Command) savePicture(result *Result) {
	if result.Picture == nil {
		return
	}
	file, err := c.createFile()
	if err == nil {
		_, err = file.Write(result.Picture)
		err = errors.Join(err, file.Close())
	}
	if result.Picture = nil; err == nil {
		result.File = file.Name()
		return
	}
	result.OK = false
	result.Error = fault.New("cannot_write", fmt.Sprintf("the picture could not be written: %v", err), "name a file in a folder that exists and has room")
}

func (c Command) createFile() (*os.File, error) {
	if c.file == "" {
		return os.CreateTemp("", "keyusher-*.png")
	}
	return os.OpenFile(c.file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

package mailbox

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	mime "github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"keyusher/signs"
)

// Mail is read in the encodings that a browser knows. The library's own list slows the start of every command.
func init() { mime.CharsetReader = charset.NewReaderLabel }

// body is a message's text, as sentences and the links between them.
type body []piece

// piece is a sentence, or a link with its caption.
type piece struct {
	text, address string
	says          signs.Wording
}

func (p piece) isLink() bool { return p.address != "" }

func readEmail(raw []byte) (m message) {
	reader, _ := mail.CreateReader(bytes.NewReader(raw))
	if reader == nil {
		return m
	}
	m.subject, _ = reader.Header.Subject()
	// A message that is cut short or malformed gives what it can.
	for part, _ := reader.NextPart(); part != nil; part, _ = reader.NextPart() {
		header, inline := part.Header.(*mail.InlineHeader)
		if !inline {
			continue
		}
		content, _ := io.ReadAll(part.Body)
		switch kind, _, _ := header.ContentType(); kind {
		case "text/plain":
			m.bodies = append(m.bodies, readPlain(string(content)))
		case "text/html":
			m.bodies = append(m.bodies, readHTML(content))
		}
	}
	return m
}

var (
	webAddress  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)https?://[^\s<>"]*[^\s<>".,;:!?)\]']`) })
	sentenceEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.!?]\s|[。！？]|\n\s*\n`) })
)

func readPlain(text string) (b body) {
	start := 0
	for _, at := range webAddress().FindAllStringIndex(text, -1) {
		b = append(b.withSentences(text[start:at[0]]), piece{address: text[at[0]:at[1]]})
		start = at[1]
	}
	return b.withSentences(text[start:])
}

func (b body) withSentences(text string) body {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || unicode.Is(unicode.Cf, r):
			return -1
		case r != '\n' && unicode.IsSpace(r):
			return ' '
		}
		return r
	}, text)
	for _, sentence := range sentenceEnd().Split(text, -1) {
		if strings.ContainsFunc(sentence, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			b = append(b, piece{text: strings.TrimSpace(sentence), says: signs.WordingOf(sentence)})
		}
	}
	return b
}

// gapAt returns what a tag puts between the texts on its two sides.
func gapAt(tag string) string {
	switch tag {
	case "span", "b", "strong", "i", "em", "u", "font", "code", "tt", "big", "small", "wbr", "a", "img":
		return ""
	case "td", "th":
		return " "
	case "br":
		return "\n"
	}
	return "\n\n"
}

func readHTML(source []byte) (b body) {
	var text strings.Builder
	var address, skipping string
	flush := func() {
		if caption := strings.TrimSpace(text.String()); address == "" {
			b = append(b, readPlain(caption)...)
		} else {
			caption = webAddress().ReplaceAllString(caption, "")
			b = append(b, piece{caption, address, signs.WordingOf(caption)})
		}
		text.Reset()
	}
	for tokens := html.NewTokenizer(bytes.NewReader(source)); tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); {
		case skipping != "":
			if token.Type == html.EndTagToken && token.Data == skipping {
				skipping = ""
			}
		case token.Type == html.TextToken:
			text.WriteString(strings.ReplaceAll(token.Data, "\n", " "))
		case token.Type == html.CommentToken:
		case token.Type == html.StartTagToken && slices.Contains([]string{"style", "script", "title"}, token.Data):
			skipping = token.Data
		case token.Data == "a":
			flush()
			if address = ""; token.Type == html.StartTagToken {
				address = webLink(token)
			}
		default:
			text.WriteString(gapAt(token.Data))
		}
	}
	flush()
	return b
}

func webLink(anchor html.Token) string {
	for _, attr := range anchor.Attr {
		if href := strings.TrimSpace(attr.Val); attr.Key == "href" && strings.HasPrefix(strings.ToLower(href), "http") {
			return href
		}
	}
	return ""
}

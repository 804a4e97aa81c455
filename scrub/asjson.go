package scrub

import (
	"bytes"
	"encoding/json"
	"slices"
)

type jsonWriter struct{}

type jsonSheet struct {
	Notice  string     `json:"notice"`
	URL     string     `json:"url"`
	Title   string     `json:"title"`
	Remarks []string   `json:"remarks,omitempty"`
	Nodes   []jsonNode `json:"nodes"`
	Gone    []string   `json:"gone,omitempty"`
	Page    int        `json:"page"`
	Pages   int        `json:"pages"`
	More    string     `json:"more,omitempty"`
}

type jsonNode struct {
	Role        string     `json:"role"`
	Name        string     `json:"name,omitempty"`
	Text        string     `json:"text,omitempty"`
	Value       string     `json:"value,omitempty"`
	Placeholder string     `json:"placeholder,omitempty"`
	URL         string     `json:"url,omitempty"`
	States      []string   `json:"states,omitempty"`
	Ref         string     `json:"ref,omitempty"`
	Children    []jsonNode `json:"children,omitempty"`
}

func (jsonWriter) sheet(s sheet) []byte {
	return appendJSON(nil, jsonSheet{untrustedTag, s.view.url, s.view.title, s.remarks, jsonNodes(s.items), s.removed, s.page, s.pages, s.more})
}

func (jsonWriter) item(out []byte, it *item, _ int) []byte {
	return appendJSON(out, jsonNodes([]*item{it}))
}

func jsonNodes(items []*item) []jsonNode {
	nodes := make([]jsonNode, len(items))
	for i, it := range items {
		node := &nodes[i]
		*node = jsonNode{Role: it.role.String(), Name: it.name, Placeholder: it.hint, URL: it.href, States: slices.Collect(it.states())}
		if it.role.is(field) {
			node.Value = it.value
		} else {
			node.Text = it.value
		}
		if ref := it.ref(); ref != 0 {
			node.Ref = refName(ref)
		}
		if it.value == "" && len(it.children) == 1 && it.children[0].role == roleText {
			node.Text = it.children[0].value
		} else {
			node.Children = jsonNodes(it.children)
		}
	}
	return nodes
}

func appendJSON[T jsonSheet | []jsonNode](out []byte, value T) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false) // labels stay readable
	_ = encoder.Encode(value)    // strings and numbers into memory cannot fail
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

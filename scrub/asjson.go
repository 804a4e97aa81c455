package scrub

import (
	"bytes"
	"encoding/json"
	"slices"
)

type jsonWriter struct{ boxes boxes }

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

func (w jsonWriter) sheet(s sheet) []byte {
	return appendJSON(nil, jsonSheet{untrustedTag, s.view.url, s.view.title, s.remarks, w.nodes(s.items), s.removed, s.page, s.pages, s.more})
}

func (w jsonWriter) item(out []byte, it *item, _ int) []byte {
	return appendJSON(out, w.nodes([]*item{it}))
}

func (w jsonWriter) nodes(items []*item) []jsonNode {
	nodes := make([]jsonNode, len(items))
	for i, it := range items {
		node := &nodes[i]
		*node = jsonNode{Role: it.role.String(), Name: it.name, Placeholder: it.hint, URL: it.href, States: slices.Collect(w.boxes.states(it))}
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
			node.Children = w.nodes(it.children)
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

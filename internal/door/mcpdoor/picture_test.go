package mcpdoor

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"keyusher/internal/api"
)

type painter struct{}

func (painter) Call(_ context.Context, req api.Request) api.Reply {
	return api.Reply{OK: true, Picture: []byte("drawn for " + req.Op)}
}

// Over HTTP this door runs inside the worker, where a caller must write no file.
func TestAScreenshotIsAnImageAndNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.png")
	result, err := connect(t, painter{}).CallTool(t.Context(), &mcp.CallToolParams{Name: "screenshot", Arguments: map[string]string{"filename": path}})
	if err != nil {
		t.Fatal(err)
	}
	image, isImage := result.Content[len(result.Content)-1].(*mcp.ImageContent)
	if !isImage || string(image.Data) != "drawn for screenshot" || image.MIMEType != "image/png" {
		t.Errorf("the result is %+v", result.Content)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a file was written")
	}
}

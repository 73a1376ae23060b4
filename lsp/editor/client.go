package editor

import (
	"encoding/json"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"agentls/lsp/api"
	"agentls/workspace/text"
)

// client is what we need of the initialize request. The protocol's own type would refuse all of it for one
// capability that Lua wrote as "[]".
type client struct {
	ClientInfo            struct{ Name string }
	RootURI               string
	RootPath              string
	WorkspaceFolders      []struct{ URI string }
	InitializationOptions json.RawMessage
	Capabilities          struct {
		General   struct{ PositionEncodings []string }
		Window    struct{ WorkDoneProgress bool }
		Workspace struct {
			ApplyEdit     bool
			WorkspaceEdit struct {
				DocumentChanges       bool
				ResourceOperations    []string
				NormalizesLineEndings *bool
			}
		}
		TextDocument struct {
			CodeAction struct{ CodeActionLiteralSupport any }
		}
		Experimental struct{ Agentls api.Flags }
	}
}

func (c *client) uris() []uri.URI {
	var names []string
	for _, folder := range c.WorkspaceFolders {
		names = append(names, folder.URI)
	}
	if names == nil && c.RootURI != "" {
		names = []string{c.RootURI}
	} else if names == nil && c.RootPath != "" {
		names = []string{string(uri.File(c.RootPath))}
	}
	var folders []uri.URI
	for _, name := range names {
		if parsed, err := uri.Parse(name); err == nil && name != "" {
			folders = append(folders, parsed)
		}
	}
	return folders
}

// Flags returns what the editor's plugin has opted in to.
func (e *Editor) Flags() api.Flags { return e.client.Capabilities.Experimental.Agentls }

// Is reports whether the editor has this name, for the faults that no capability tells.
func (e *Editor) Is(name string) bool { return strings.EqualFold(e.client.ClientInfo.Name, name) }

// isStockNeovim reports whether it is Neovim without our plugin, which applies edits itself.
func (e *Editor) isStockNeovim() bool { return e.Is("Neovim") && !e.Flags().Save }

// Name returns what the editor calls itself.
func (e *Editor) Name() string { return e.client.ClientInfo.Name }

// Options returns the settings that it gave at its start, as JSON.
func (e *Editor) Options() []byte { return e.client.InitializationOptions }

// TakesActions reports whether it knows code actions that have a kind, and not only commands.
func (e *Editor) TakesActions() bool {
	return e.client.Capabilities.TextDocument.CodeAction.CodeActionLiteralSupport != nil
}

// Encoding returns how it counts lines and columns, and the protocol's name for that. Neovim may apply an edit to other
// lines than it was made for, and would then cut a character apart if it counted bytes.
func (e *Editor) Encoding() (text.Encoding, protocol.PositionEncodingKind) {
	encoding, name := text.UTF16, protocol.PositionEncodingKindUTF16
	if slices.Contains(e.client.Capabilities.General.PositionEncodings, "utf-8") && !e.isStockNeovim() {
		encoding, name = text.UTF8, protocol.PositionEncodingKindUTF8
	}
	if !slices.ContainsFunc([]string{"Neovim", "Eglot", "helix", "agentls"}, e.Is) { // these show it as a character
		encoding |= text.CREnds
	}
	return encoding, name
}

// Introduce takes the initialize request, which decode reads into what it is given.
func (e *Editor) Introduce(decode func(into any) error) error {
	err := decode(&e.client)
	e.ChangeFolders(e.client.uris(), nil)
	return err
}

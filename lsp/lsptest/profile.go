// Package lsptest drives the real server with a fake editor and a scripted model. The editor acts as each
// real one does, faults included, and shares no text handling with the server.
package lsptest

import (
	"embed"
	"encoding/json"
)

//go:embed clients
var clients embed.FS

// Profile is the way one editor behaves. Its capabilities are in clients/NAME.json.
type Profile struct {
	Name, ClientName string
	// Lags means that changes are reported a moment later, and those of an edit after the reply to it.
	Lags bool
	// CountsReports means that the version grows when changes are reported, so unreported typing passes the version check.
	CountsReports bool
	// SkipsStale means that an edit for an older version is dropped, and answered as applied. Version 0 is not checked.
	SkipsStale bool
	// ShowsLF means that a CRLF file is reported with "\n", and that "\r" in an edit is a character.
	ShowsLF bool
	// Normalises means that an edit's line ends become the buffer's.
	Normalises bool
	// HasOnlyLines means that a buffer is a list of lines: never none, none after the last, and each saved with its end.
	HasOnlyLines bool
	// AddsLines means that an edit which starts after the last line becomes new lines, and that one which ends after a
	// line's end loses its last line end.
	AddsLines bool
	// NeverRepeats means that versions go on counting when a file is opened again.
	NeverRepeats bool
	// KeepsBuffers means that a deleted file's buffer stays open.
	KeepsBuffers bool
	// OpensTwice means that a file which an edit opens is reported twice.
	OpensTwice bool
	NoPrompts  bool
}

// Profiles holds the editors that we serve.
var Profiles = []Profile{
	{Name: "neovim", ClientName: "Neovim", Lags: true, SkipsStale: true, Normalises: true, HasOnlyLines: true, AddsLines: true},
	{Name: "helix", ClientName: "helix", KeepsBuffers: true, NoPrompts: true},
	{Name: "eglot", ClientName: "Eglot", Lags: true, CountsReports: true, ShowsLF: true, KeepsBuffers: true, OpensTwice: true},
	{Name: "vscode", ClientName: "Visual Studio Code", Normalises: true},
}

// Named returns one of Profiles.
func Named(name string) Profile {
	for _, profile := range Profiles {
		if profile.Name == name {
			return profile
		}
	}
	panic("no such editor: " + name)
}

// withPlugin returns how the editor behaves once our plugin applies its edits.
func (p Profile) withPlugin() Profile {
	if p.Name == "neovim" {
		p.SkipsStale, p.AddsLines, p.NeverRepeats = false, false, true
	}
	return p
}

func (p Profile) capabilities() map[string]any {
	data, err := clients.ReadFile("clients/" + p.Name + ".json")
	var capabilities map[string]any
	if err != nil || json.Unmarshal(data, &capabilities) != nil {
		panic("no capabilities for " + p.Name)
	}
	return capabilities
}

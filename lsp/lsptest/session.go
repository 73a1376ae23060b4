package lsptest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"agentls/agent/config"
	"agentls/agent/model/modeltest"
	"agentls/lsp"
	"agentls/lsp/api"
	"agentls/lsp/wire"
	"agentls/workspace/disk"
	"agentls/workspace/testenv"
)

type object = map[string]any

// Options says how a session starts. All fields are optional.
type Options struct {
	Editor string            // a profile's name; vscode if empty
	Files  map[string]string // committed to a new git repository
	Root   string            // a folder to use in place of that
	// Folders are the workspace folders that the server is told of, if not just the root. Empty means none.
	Folders []string
	Home    string // $AGENTLS_HOME, to share it with another session
	Config  string // top-level settings, which go before the scripted model's
	Tables  string // and those that go after them
	// Provider replaces the settings that choose the scripted model.
	Provider string
	Wire     string // the scripted model's wire_api
	Flags    api.Flags
	// Unreported makes the editor tell nothing of the files that an edit makes it open.
	Unreported bool
	// Command runs the server as a process, with Env added to its environment, and not within the test's.
	Command []string
	Env     []string
}

// Session is a server with its editor, its workspace and its model.
type Session struct {
	Options Options
	Profile Profile
	Root    string
	Dirs    config.Dirs
	Model   *modeltest.Server
	// Process is the running server, if Options.Command is set.
	Process *os.Process

	t       testing.TB
	columns columns

	link    sync.Mutex
	conn    jsonrpc2.Conn
	hangUp  func()
	stopped chan struct{}
	hooked  Hooks

	mu        sync.Mutex
	documents map[string]*document
	version   int32 // the highest that a closed document had
	seen      Seen
}

// Start starts a session that ends with the test. The test's package must call sandbox.RunHelper in TestMain.
func Start(t testing.TB, options Options, steps ...modeltest.Step) *Session {
	t.Helper()
	s := &Session{Options: options, Profile: Named(cmp.Or(options.Editor, "vscode")), Root: options.Root, t: t, documents: map[string]*document{}}
	if options.Flags.Save {
		s.Profile = s.Profile.withPlugin()
	}
	if s.Root == "" {
		s.Root = testenv.Repo(t, options.Files)
	}
	if s.Options.Home == "" {
		s.Options.Home = testenv.Dir(t, nil)
	}
	home := s.Options.Home
	s.Dirs = config.Dirs{Config: home, State: filepath.Join(home, "state"), Cache: filepath.Join(home, "cache"), Codex: filepath.Join(home, "codex")}
	s.Model = modeltest.New(t, steps...)
	s.Model.Wire = options.Wire
	s.Configure(options.Config)
	t.Cleanup(s.Stop)
	s.Launch()
	return s
}

// Configure writes config.toml again with other top-level settings.
func (s *Session) Configure(top string) {
	testenv.Write(s.t, s.Dirs.File(), top+"\n"+cmp.Or(s.Options.Provider, s.Model.Config())+"\n"+s.Options.Tables)
}

// Launch starts the server, and opens in it what the editor has open. Start does that once.
func (s *Session) Launch() {
	s.t.Helper()
	stopped := make(chan struct{})
	in, out, hangUp := s.spawn(stopped)
	conn := wire.NewStream(in, out).Conn()
	conn.Go(context.Background(), s.handle)
	s.link.Lock()
	s.conn, s.hangUp, s.stopped = conn, hangUp, stopped
	s.link.Unlock()

	capabilities := s.Profile.capabilities()
	capabilities["experimental"] = object{"agentls": s.Options.Flags}
	folders := []object{{"uri": uri.File(s.Root), "name": "root"}}
	if s.Options.Folders != nil {
		folders = nil
		for _, folder := range s.Options.Folders {
			folders = append(folders, object{"uri": uri.File(folder), "name": filepath.Base(folder)})
		}
	}
	var result struct {
		Capabilities struct{ PositionEncoding string }
	}
	params := raw(object{"clientInfo": object{"name": s.Profile.ClientName}, "capabilities": capabilities, "workspaceFolders": folders})
	var reply json.RawMessage
	if _, err := conn.Call(context.Background(), protocol.MethodInitialize, params, &reply); err != nil || json.Unmarshal(reply, &result) != nil {
		s.t.Fatalf("initialize: %v: %s", err, reply)
	}
	s.mu.Lock()
	s.columns = map[string]columns{"utf-8": utf8Columns, "utf-16": utf16Columns}[result.Capabilities.PositionEncoding]
	s.mu.Unlock()
	s.Notify(protocol.MethodInitialized, object{})
	s.reopen()
}

func (s *Session) spawn(stopped chan struct{}) (in io.Reader, out io.Writer, hangUp func()) {
	serverIn, editorOut, inErr := os.Pipe()
	editorIn, serverOut, outErr := os.Pipe()
	if inErr != nil || outErr != nil {
		s.t.Fatal(inErr, outErr)
	}
	serve := func() {
		log := zaptest.NewLogger(s.t, zaptest.Level(zap.WarnLevel), zaptest.WrapOptions(zap.Hooks(s.failOnError)))
		_ = lsp.Serve(context.Background(), serverIn, serverOut, lsp.Options{Dirs: s.Dirs, Version: "test", Log: log})
	}
	if argv := s.Options.Command; argv != nil {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Dir = serverIn, serverOut, os.Stderr, s.Root
		cmd.Env = append(append(os.Environ(), "AGENTLS_HOME="+s.Options.Home, "CODEX_HOME="+s.Dirs.Codex), s.Options.Env...)
		if err := cmd.Start(); err != nil {
			s.t.Fatal(err)
		}
		s.Process, serve = cmd.Process, func() { _ = cmd.Wait() }
	}
	go func() {
		defer close(stopped)
		serve()
		_, _ = serverIn.Close(), serverOut.Close()
	}()
	return editorIn, editorOut, func() { _ = editorOut.Close() }
}

// Stop shuts the server down in good order, if it is running.
func (s *Session) Stop() {
	_ = s.Call(protocol.MethodShutdown, nil, nil)
	s.Notify(protocol.MethodExit, nil)
	s.HangUp()
}

// HangUp closes the server's input, as an editor that dies does, and waits for the server to end.
func (s *Session) HangUp() {
	s.link.Lock()
	conn, hangUp, stopped := s.conn, s.hangUp, s.stopped
	s.link.Unlock()
	hangUp()
	<-stopped
	<-conn.Done()
}

// Kill kills the server's process.
func (s *Session) Kill() {
	_ = s.Process.Kill()
	s.HangUp()
}

// ForgetBuffers loses all buffers, as an editor that dies does. The server must not be running.
func (s *Session) ForgetBuffers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.documents)
}

// Path returns the path of a file that is named from the root.
func (s *Session) Path(name string) string { return disk.Absolute(s.Root, name) }

// URI returns the URI of a file that is named from the root.
func (s *Session) URI(name string) uri.URI { return uri.File(s.Path(name)) }

func (s *Session) connection() jsonrpc2.Conn {
	s.link.Lock()
	defer s.link.Unlock()
	return s.conn
}

// Notify sends a notification.
func (s *Session) Notify(method string, params any) {
	_ = s.connection().Notify(context.Background(), method, raw(params))
}

// Call reports pending changes, as editors do, and then makes a request. result may be nil.
func (s *Session) Call(method string, params, result any) error {
	s.Flush()
	var reply json.RawMessage
	if _, err := s.connection().Call(context.Background(), method, raw(params), &reply); err != nil || result == nil || len(reply) == 0 {
		return err
	}
	return json.Unmarshal(reply, result)
}

// Sync returns once the server has handled all that the editor has done.
func (s *Session) Sync() { _ = s.Call("test/sync", nil, nil) }

// Command runs one of the server's commands.
func (s *Session) Command(name string, argument, result any) error {
	return s.Call(protocol.MethodWorkspaceExecuteCommand, object{"command": name, "arguments": []any{argument}}, result)
}

// Must is Command for one that must succeed.
func (s *Session) Must(name string, argument, result any) {
	s.t.Helper()
	if err := s.Command(name, argument, result); err != nil {
		s.t.Fatalf("%s: %v", name, err)
	}
}

// Ask runs a turn to its end, with these steps for the model.
func (s *Session) Ask(args api.Arguments, steps ...modeltest.Step) (result api.Result) {
	s.t.Helper()
	s.Model.Push(steps...)
	args.Prompt, args.Wait = cmp.Or(args.Prompt, "Do it."), true
	s.Must(api.Ask, args, &result)
	return result
}

// Action is a code action.
type Action struct {
	Title   string
	Command struct {
		Command   string
		Arguments []api.Arguments
	}
}

// Actions returns the code actions for a range, with these diagnostics on it.
func (s *Session) Actions(name string, at *protocol.Range, diagnostics ...api.Diagnostic) (actions []Action) {
	s.t.Helper()
	params := object{"textDocument": object{"uri": s.URI(name)}, "range": at, "context": object{"diagnostics": diagnostics}}
	if err := s.Call(protocol.MethodTextDocumentCodeAction, params, &actions); err != nil {
		s.t.Errorf("code actions: %v", err)
	}
	return actions
}

func raw(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

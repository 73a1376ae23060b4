--- Applies the server's edits. Neovim's own handler skips some version checks, reports a skipped edit as applied,
--- drops carriage returns, joins the edit to the user's typing in the undo history, and formats a file that it moves.
local api = vim.api
local client = require('agentls.client')
local files = require('agentls.files')

local M = {}

---@param buf integer
local function start_undo_step(buf)
  api.nvim_buf_call(buf, function()
    vim.cmd('noautocmd let &g:undolevels = &g:undolevels')
  end)
end

--- Positions are in bytes, since the server agrees on UTF-8 with the plugin.
---@param buf integer
---@param edit lsp.TextEdit
local function replace(buf, edit)
  local from, to, count = edit.range.start, edit.range['end'], api.nvim_buf_line_count(buf)
  local separator = vim.bo[buf].fileformat == 'unix' and '\n' or '\r\n?'
  local text = edit.newText:gsub(separator, '\n')
  if to.line < count then
    api.nvim_buf_set_text(buf, from.line, from.character, to.line, to.character, vim.split(text, '\n'))
    return
  end
  -- The edit takes in the final newline, which is an option and not text.
  text = (api.nvim_buf_get_lines(buf, from.line, from.line + 1, false)[1] or ''):sub(1, from.character) .. text
  local lines = vim.split(text, '\n')
  vim.bo[buf].endofline = lines[#lines] == ''
  if vim.bo[buf].endofline then
    lines[#lines] = nil
  end
  api.nvim_buf_set_lines(buf, math.min(from.line, count), -1, true, lines)
end

---@param buf integer
---@return string
local function last_line(buf)
  return api.nvim_buf_get_lines(buf, -2, -1, true)[1]
end

--- Whether a buffer has this place, between two characters.
---@param buf integer
---@param at lsp.Position
---@return boolean
local function has(buf, at)
  local line = api.nvim_buf_get_lines(buf, at.line, at.line + 1, false)[1] or ''
  local inside = line:find('^[\128-\191]', at.character + 1)
  local ended = vim.bo[buf].endofline or last_line(buf) == ''
  local last = api.nvim_buf_line_count(buf) - (ended and 0 or 1)
  return at.line <= last and at.character <= #line and not inside
end

---@param change lsp.TextDocumentEdit
---@param agent vim.lsp.Client
local function edit_document(change, agent)
  local uri, version = change.textDocument.uri, change.textDocument.version
  local buf = files.load(uri)
  local options = vim.bo[buf]
  files.tidy({ { uri = uri } }) -- if the file has just changed, the edit must be made again for that
  client.flush(agent, buf)
  if type(version) == 'number' then
    assert(version == require('agentls.versions').of(buf), 'the buffer has changed')
  else
    assert(not options.modified, 'the buffer has unsaved changes')
    for _, edit in ipairs(change.edits) do -- the server can take a whole edit out again, but not half of one
      assert(has(buf, edit.range.start) and has(buf, edit.range['end']), 'the file has changed')
    end
  end
  assert(options.modifiable and not options.readonly, 'the buffer is read-only')

  local had_newline = options.endofline
  files.note_stamp(buf) -- the server has compared it with the file
  start_undo_step(buf)
  for i = #change.edits, 1, -1 do
    replace(buf, change.edits[i] --[[@as lsp.TextEdit]])
  end
  if not options.endofline and last_line(buf) == '' then
    api.nvim_buf_set_lines(buf, -2, -1, true, {})
    options.endofline = true
  end
  start_undo_step(buf)
  options.buflisted = true
  require('agentls.diagnostics').expect(buf, true)
  for _, attached in ipairs(vim.lsp.get_clients({ bufnr = buf })) do
    client.flush(attached, buf)
  end
  if options.endofline ~= had_newline then -- Neovim reports no change of an option
    vim.b[buf].agentls_dropped_newline = had_newline
    local ending = ({ unix = '\n', dos = '\r\n', mac = '\r' })[options.fileformat]
    local text = table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), ending) .. (had_newline and '' or ending)
    agent:notify('textDocument/didChange', {
      textDocument = { uri = vim.uri_from_bufnr(buf) },
      contentChanges = { { text = text } },
    })
  end
end

--- Runs an operation on the disk, and then removes the file's buffer.
---@param uri string
---@param operate fun(path: string): integer? returns the buffer that takes its place
local function take_away(uri, operate)
  local buf = files.loaded(uri)
  local emptied = buf and api.nvim_buf_line_count(buf) == 1 and last_line(buf) == ''
  assert(not buf or not vim.bo[buf].modified or emptied, 'the buffer has unsaved changes')
  local successor = operate(vim.uri_to_fname(uri))
  if buf then
    files.remove(buf, successor)
  end
end

---@param change lsp.TextDocumentEdit|lsp.CreateFile|lsp.RenameFile|lsp.DeleteFile
---@param agent vim.lsp.Client
local function apply(change, agent)
  if change.kind == 'rename' then
    take_away(change.oldUri, function(path)
      local target = vim.uri_to_fname(change.newUri)
      assert(not vim.uv.fs_lstat(target), 'a file of that name exists')
      assert(vim.uv.fs_rename(path, target))
      files.tidy({ { uri = change.newUri, state = 'landed' } })
      local moved = files.loaded(change.oldUri) and files.load(change.newUri)
      if moved then
        vim.bo[moved].buflisted = true
      end
      return moved
    end)
  elseif change.kind == 'delete' then
    take_away(change.uri, function(path)
      vim.fs.rm(path, { force = true })
    end)
  elseif change.textDocument then -- a create needs nothing: its edit makes the buffer, and saving that the file
    edit_document(change --[[@as lsp.TextDocumentEdit]], agent)
  end
end

---@param params lsp.ApplyWorkspaceEditParams
---@param agent vim.lsp.Client
---@return lsp.ApplyWorkspaceEditResult
function M.apply(params, agent)
  for _, change in ipairs(params.edit.documentChanges) do
    local ok, err = pcall(apply, change, agent)
    if not ok then
      return { applied = false, failureReason = tostring(err):gsub('^.-%.lua:%d+: ', '') }
    end
  end
  return { applied = true }
end

return M

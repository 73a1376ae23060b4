-- Reads texts and their edits as JSON, and prints what Neovim's own client makes of each.
local function position(at)
  return { line = at.Line, character = at.Column }
end

local buf, results = vim.api.nvim_create_buf(true, true), {}
for i, case in ipairs(vim.json.decode(io.read('*a'))) do
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(case.Text:sub(1, -2), '\n'))
  local edits = vim.tbl_map(function(edit)
    return { newText = edit.Text, range = { start = position(edit.Range.Start), ['end'] = position(edit.Range.End) } }
  end, case.Edits)
  vim.lsp.util.apply_text_edits(edits, buf, 'utf-16')
  results[i] = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), '\n') .. '\n'
end
io.write(vim.json.encode(results))

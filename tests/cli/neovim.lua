-- Edits a policy through Neovim's own client, in a directory that has policy.dsh and its module rules.dsh.
local client = vim.lsp.start_client({ cmd = { "dshc", "lsp" }, flags = { debounce_text_changes = 0 } })

local function codes()
  return table.concat(vim.tbl_map(function(each) return each.code end, vim.diagnostic.get(0)), " ")
end

local function expect_codes(wanted)
  assert(vim.wait(10000, function() return codes() == wanted end), "wanted " .. wanted .. ", got " .. codes())
end

local function expect_equal(actual, wanted, what)
  assert(actual == wanted, what .. " should be " .. vim.inspect(wanted) .. ", but is " .. vim.inspect(actual))
end

local function expect_part(text, part, what)
  assert(text:find(part, 1, true), what .. " should contain " .. vim.inspect(part) .. ", but is " .. vim.inspect(text))
end

local function type_in(lines, wanted)
  vim.api.nvim_buf_set_lines(0, 0, -1, false, lines)
  expect_codes(wanted)
end

local function ask(method, parameters)
  return vim.lsp.buf_request_sync(0, "textDocument/" .. method, parameters, 10000)[client].result
end

local function at(text)
  assert(vim.fn.search("\\V" .. text, "cw") > 0, "the buffer does not contain " .. text)
  return vim.lsp.util.make_position_params()
end

local function edit(name)
  vim.cmd("edit! " .. vim.fn.fnameescape(name))
  vim.lsp.buf_attach_client(0, client)
end

edit("é new.dsh")
local base = 'use "std/base"'
type_in({ base, 'allow read "😀é"; allow conect, listen none' }, "unknown-word")
local found = vim.diagnostic.get(0)[1]
expect_equal(vim.fn.getline(2):sub(found.col + 1, found.end_col), "conect", "the text under the diagnostic")

local request = { textDocument = at("conect").textDocument, range = vim.lsp.util.make_range_params().range, context = {} }
vim.lsp.util.apply_workspace_edit(ask("codeAction", request)[1].edit, "utf-16")
expect_equal(vim.fn.getline(2), 'allow read "😀é"; allow connect, listen none', "line 2 after the fix")
expect_codes("")

expect_part(ask("hover", at("listen")).contents.value, "Incoming", "the hover text of listen")
vim.lsp.util.apply_text_edits(ask("formatting", { textDocument = request.textDocument }), vim.fn.bufnr(), "utf-16")
expect_equal(vim.fn.getline(3), "allow connect, listen none", "line 3 after formatting")
expect_equal(vim.fn.line("$"), 3, "the number of lines after formatting")

type_in({ base, 'use "rules.dsh"', 'deny write "😀", host-code, "$DSH_HOME"' }, "axis-uncovered")
expect_part(ask("hover", at("host-code")).contents.value, ".git/{hooks", "the hover text of host-code")
local module = ask("definition", at("rules"))[1].uri
assert(module:find("/ws/rules.dsh$"), "the definition of rules.dsh should be in /ws/rules.dsh, but is in " .. module)
for text, line in pairs({ ["host-code"] = "set host-code = [", DSH_HOME = "param DSH_HOME", ["std/base"] = "# What" }) do
  local place = ask("definition", at(text))[1]
  local defined = vim.fn.readfile(vim.uri_to_fname(place.uri))[place.range.start.line + 1]
  expect_equal(defined:sub(1, #line), line, "the start of the line that defines " .. text)
end
for text, group in pairs({ deny = "dshStatement", write = "dshAxis", rules = "dshString", ["$DSH"] = "dshParameter" }) do
  at(text)
  expect_equal(vim.fn.synIDattr(vim.fn.synID(vim.fn.line("."), vim.fn.col("."), 1), "name"), group, "the colour of " .. text)
end

for typed, wanted in pairs({ al = "allow", ["allow read, "] = "write", ['deny read "é", ho'] = "host-code",
                             ['use "std/to'] = "std/tools/git", ['allow read "$'] = "WORKSPACE", ["accept "] = "late-path" }) do
  vim.api.nvim_buf_set_lines(0, 0, -1, false, { base, typed })
  local position = { line = 1, character = select(2, vim.str_utfindex(typed)) }
  local items = ask("completion", { textDocument = request.textDocument, position = position })
  local labels = vim.tbl_map(function(item) return item.label end, items)
  assert(vim.tbl_contains(labels, wanted), "completing " .. typed .. " should offer " .. wanted .. ", but offers " .. vim.inspect(labels))
end

edit("rules.dsh")
type_in({ "alow" }, "unknown-word")
type_in({ 'allow read "src"' }, "")
print("all passed")
vim.cmd("qall!")

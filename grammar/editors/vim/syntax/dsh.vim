" Policies of dshc.
if exists("b:current_syntax")
  finish
endif

syntax case ignore
syntax iskeyword @,48-57,_,-,192-255
syntax keyword dshStatement dsh use systems ceiling param set allow deny secret expose setenv credential create mode default escalate approval when assert accept
syntax keyword dshKeyword except because for on from value unconfined
syntax keyword dshAxis read write exec socket connect listen env service
syntax keyword dshConstant any none secrets linux macos windows ask never

syntax case match
syntax match dshComment /#.*$/ contains=@Spell
syntax match dshParameter /\$\u[A-Z0-9_]*\|\${\u[A-Z0-9_]*}/ contained
syntax region dshString start=/"/ skip=/""/ end=/"\|$/ contains=dshParameter
syntax region dshString start=/'/ skip=/''/ end=/'\|$/ contains=dshParameter

highlight default link dshStatement Statement
highlight default link dshKeyword Keyword
highlight default link dshAxis Type
highlight default link dshConstant Constant
highlight default link dshComment Comment
highlight default link dshParameter Identifier
highlight default link dshString String

let b:current_syntax = "dsh"

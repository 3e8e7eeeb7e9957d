# shellcheck shell=dash disable=SC2034,SC2154 # the wrapper's other parts set and use variables too
# The steps before and after the search. They run in a subshell, so that its variables never reach the command.

say() {
  local rest="$1" shown=''
  # A file's name must not steer the terminal.
  while case $rest in *[[:cntrl:]]*) true ;; *) false ;; esac; do
    shown="$shown${rest%%[[:cntrl:]]*}?"
    rest=${rest#*[[:cntrl:]]}
  done
  printf 'dshc: %s\n' "$shown$rest" >&2
}

# Sets value to the program $1. Not from the caller's PATH, where the command may have put one of its own.
system_program() {
  local place
  for place in /usr/bin /bin /usr/local/bin /run/current-system/sw/bin; do
    value=$place/$1
    if [ -f "$value" ] && [ -x "$value" ]; then return 0; fi
  done
  fail "$1 is not installed"
}

begin() {
  set +e
  fail() { say "$1"; exit 125; }
  unset CDPATH GLOBIGNORE
  export LC_ALL=C PATH=/usr/bin:/bin
  newline='
'
  IFS=$newline
  nodes=0 marks=0 granted=// possibly_writable=//
  new_node ''
  system_program bwrap && bwrap=$value
  system_program find && find=$value
  "$find" / -prune >/dev/null || fail "$find does not work"
  if ! cd -P . 2>/dev/null || ! resolve '' "$PWD" || [ ! "$real/" -ef . ]; then
    fail 'the working directory has been removed, or cannot be reached by its name; change to another'
  fi
  directory=$real
  # This script decides the next command's sandbox, so it is protected as dshc protects a policy.
  # shellcheck disable=SC3028 # bash may have found it on PATH
  script=${BASH_SOURCE:-$0}
  case $script in /*) ;; *) script=$directory/$script ;; esac
}

# Prints shell code that sets the built-in parameters, and puts bwrap and its options before the command. The arguments
# are the options that do not depend on the machine.
print_launch() {
  local name
  for name in HOME WORKSPACE GIT_DIR TMPDIR; do
    eval "quote \"\${dshc_$name:-/}\""
    printf '%s\n' "dshc_$name=$word"
  done
  quote "${directory:-/}"
  IFS=' '
  printf '%s\n' "set -- $bwrap $*$mounts$remounts --chdir $word -- \"\$@\""
}

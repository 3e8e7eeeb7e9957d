# shellcheck shell=dash disable=SC2034,SC2154 # the wrapper's other parts set and use variables too
# The directories that parameters stand for. Their links are left in, for `arrive` to judge.

# A path at which nothing can exist.
nowhere=/dev/null/nowhere

# Sets value to the path $2 of the parameter $1, made plain and absolute. A relative one starts at $3.
directory_value() {
  local rest name linked=''
  case $2 in
    '') fail "$1 has no value; pass -D $1=..." ;;
    '~'*) fail "the value of $1 starts with ~, but a value is literal text; give its full path" ;;
    *[[:cntrl:]]*) fail "the value of $1 holds a control character; rename the directory" ;;
    /*) rest=$2/ ;;
    *) rest=$3/$2/ ;;
  esac
  value=
  while [ -n "$rest" ]; do
    name=${rest%%/*}
    rest=${rest#*/}
    case $name in
      '' | .) ;;
      ..) [ -z "$linked" ] || fail "the value of $1 has .. after a link; give its real path"; value=${value%/*} ;;
      *) value=$value/$name; [ ! -L "$value" ] || linked=yes ;;
    esac
  done
}

# Sets value to the nearest directory that holds .git, short of the home directory; else to the current one.
find_workspace() {
  resolve '' "$dshc_HOME"
  value=$directory
  while [ -n "$value" ] && [ "$value" != "$real" ]; do
    if [ -e "$value/.git" ] || [ -L "$value/.git" ]; then return 0; fi
    value=${value%/*}
  done
  [ "$value" != "$directory" ] ||
    fail "the home directory and / are never taken for WORKSPACE; change to the project's directory, or pass -D WORKSPACE=..."
  value=$directory
}

# Sets real to where the first line of the file $1 leads, after the prefix $2. A relative path starts beside the file.
follow_pointer() {
  local line=''
  [ -f "$1" ] && [ ! -L "$1" ] || return 1
  IFS='' read -r line <"$1"
  line=${line%[[:cntrl:]]}
  case $line in "$2"/*) resolve '' "${line#"$2"}" ;; "$2"?*) resolve "${1%/*}" "${line#"$2"}" ;; *) false ;; esac
}

# Sets value to the workspace's .git, or in a linked worktree to the main repository. An earlier command may have
# written the pointer to that, so it counts only if it leads out of the workspace to a repository that points back.
find_git_directory() {
  local workspace own
  value=$dshc_WORKSPACE/.git
  resolve '' "$dshc_WORKSPACE" && workspace=$real && follow_pointer "$workspace/.git" 'gitdir: ' || return 0
  own=$real
  case $own/ in "$workspace"/*) return 0 ;; esac
  case ${own%/*} in */worktrees) ;; *) return 0 ;; esac
  if follow_pointer "$own/gitdir" '' && [ "$real" = "$workspace/.git" ] && [ -f "${own%/*/*}/HEAD" ]; then
    value=${own%/*/*}
  fi
}

# Makes the directory $1 if it is missing.
create() {
  case $1/ in "$nowhere"/*) return 0 ;; esac
  if resolve '' "$1"; then return 0; fi
  if crossed_replaceable_link; then fail "$1 is not created, since the command can replace the link $link; remove that"; fi
  if [ -n "$stopped" ] || ! "$bwrap" --unshare-user --bind / / --dir "$real" "$find" / -prune >/dev/null; then
    fail "cannot create $1; check the permissions above it"
  fi
}

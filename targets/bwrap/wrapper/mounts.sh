# shellcheck shell=dash disable=SC2034,SC2154 # the wrapper's other parts set and use variables too
# Turning the tree of nodes into bwrap's options, which are collected as shell words.
#
# A node gets a mount wherever its access, `hidden`, `read` or `write`, differs from what it would inherit. Parents
# come first, because a later mount covers the earlier ones beneath it.

# Sets word to $1, quoted.
quote() {
  local rest="$1"
  word=
  while case $rest in *\'*) true ;; *) false ;; esac; do
    word=$word${rest%%\'*}\'\\\'\'
    rest=${rest#*\'}
  done
  word=\'$word$rest\'
}

# Reports the gap $1, unless the policy accepts all of it.
warn() {
  case $accepted in *" $1 "*) ;; *) say "warning[$1]: $2" ;; esac
}

# Whether one of these groups covers the path that is being decided.
holds() {
  local each
  for each; do
    case $held in *" $each "*) return 0 ;; esac
  done
  return 1
}

# Sets access for the path $1, which the groups $2 and the marks $3 reach. A socket has no contents, and can be
# connected to as soon as it is visible.
decide() {
  local each test=may_read
  held=$2
  for each in $3; do
    eval "\"\$mark_exception_$each\" \"\$mark_named_$each\${1#\"\$mark_real_$each\"}\" || held=\"\$held \$mark_group_$each \""
  done
  [ ! -S "$1" ] || test=may_connect
  if ! "$test"; then access=hidden; elif may_write; then access='write'; else access='read'; fi
}

is_device() {
  [ -c "$1" ] || [ -b "$1" ]
}

# Sets mounts to the options for node $1 and all beneath it. $2 is the access that it would inherit, $3 that of its
# directory, and $4 and $5 are the groups and marks above it. Sets pins to binds of the directories that lie on the
# way down to those mounts and have none themselves.
visit() {
  local outer="$2" path flags text groups marks children access child inner below='' between=''
  eval "path=\$path_$1 flags=\$flags_$1 text=\$text_$1 groups=\$4\$groups_$1 marks=\$5\$marks_$1 children=\$children_$1"
  mounts='' pins=''
  case $has_private_devices$path in true/dev/fd | true/dev/std* | true/dev/ptmx | true/dev/core) return 0 ;; esac
  [ -z "$text" ] || { plan_link; return; }
  decide "$path" "$groups" "$marks"
  case $flags in *' closed '*)
    [ "$access" != write ] || warn unreadable-directory "$path cannot be searched for denied files, so all of it is denied"
    access=hidden children=
    ;;
  esac
  case $access$flags in hidden*' unsafe '*)
    eval "link=\$unsafe_$1"
    [ "${link%/*}" = /dev ] || warn unsafe-link "the command can replace the link $link, so $path is not granted through it"
    ;;
  esac
  case $has_private_devices$path in
    true/dev/null | true/dev/zero | true/dev/full | true/dev/random | true/dev/urandom | true/dev/tty | true/dev/pts)
      [ "$access" != hidden ] || mask
      return 0
      ;;
  esac
  # A device that can be opened can be written, so one that may only be read is not bound where its directory shows it.
  if [ "$access $3" = 'read read' ] && is_device "$path"; then return 0; fi

  inner=$access
  if [ "$path" = /dev ] && [ "$access" != write ]; then has_private_devices=true inner=hidden; fi
  for child in $children; do
    visit "$child" "$inner" "$access" "$groups" "$marks"
    below=$below$mounts between=$between$pins
  done
  mounts='' pins=''
  plan_node
  mounts=$mounts$below
}

# The parts of `visit`, whose variables they use.

plan_link() {
  case $outer$flags in
    hidden*' needed '*) quote "$text" && mounts=" --symlink $word" && quote "$path" && mounts="$mounts $word" ;;
    write*' protected '*) warn replaceable-link "the command can replace the link $path, and so take over what it protects" ;;
  esac
}

plan_node() {
  quote "${path:-/}"
  if [ "$access" = hidden ] && [ "$path" = "$directory" ]; then
    [ -n "$below" ] || say "the policy does not let ${path:-/} be read, so the command starts in an empty directory of that name"
    below=" --dir $word$below"
  fi
  [ "$path $outer $access" != '/tmp hidden hidden' ] || has_empty_tmp=true
  if [ "$has_private_devices$path" = true/dev ]; then
    mounts=" --dev $word" remounts="$remounts --remount-ro $word"
  elif [ "$access" = hidden ]; then
    if [ "$outer" != hidden ]; then mask; elif [ -z "$path" ]; then remounts="$remounts --remount-ro /"; fi
  elif [ "$path" = /proc ]; then
    mounts=" --proc $word"
    [ "$access" = write ] || remounts="$remounts --remount-ro $word"
  elif is_device "$path" && { [ "$access" = write ] || [ "$outer" = hidden ]; }; then
    mounts=" --dev-bind $word $word"
  elif [ "$access" = "$outer" ] && [ "$path" != /dev ]; then
    [ -z "$below" ] || pins=" --bind $word $word$between"
  elif [ "$access" = read ]; then
    mounts=" --ro-bind $word $word"
  else
    case $path/ in /dev/shm/*) mounts=--bind ;; /dev/*) mounts=--dev-bind ;; *) mounts=--bind ;; esac
    mounts=" $mounts $word $word"
    # A mount point cannot be renamed, so the pins keep a protected path from being moved with its parent. Binding the
    # tree again covers them, so that a rename from one to another does not fail as one between file systems.
    [ -z "$between" ] || mounts=$mounts$between$mounts
  fi
}

# Covers a file with a device that cannot be opened there, and a directory with an empty one.
mask() {
  [ -e "$path" ] || return 0
  quote "$path"
  if [ ! -d "$path" ]; then
    mounts=" --ro-bind /dev/null $word"
  else
    mounts=" --perms 0${below:+111} --tmpfs $word" remounts="$remounts --remount-ro $word"
  fi
}

# Sets mounts for the whole tree, and remounts to what has to follow them.
plan_mounts() {
  local each
  # Programs name their loader through these links.
  for each in /bin /sbin /lib /lib32 /lib64 /libx32; do
    if [ -L "$each" ]; then read_link "$each" && flag "$node" needed; fi
  done
  for each in null zero full random urandom tty pts; do node_at "/dev/$each"; done
  for each in /proc /tmp "$directory"; do resolve '' "$each" && node_at "$real"; done
  has_private_devices=false has_empty_tmp=false remounts=''
  visit 0 hidden hidden '' ''
}

# Gives the command a temporary directory of its own, in memory, where that needs no mount point on the host. The
# arguments are pairs: `writable`, `closed` or `inherited`, and a path within it, of which the first is empty.
add_private_tmpdir() {
  if "$has_empty_tmp"; then
    dshc_TMPDIR=/tmp/dshc-$$
  elif "$has_private_devices"; then
    dshc_TMPDIR=/dev/dshc-tmp
  else
    fail 'the policy leaves no place for a private TMPDIR; pass -D TMPDIR=...'
  fi
  while [ "$#" != 0 ]; do
    quote "$dshc_TMPDIR$2"
    if [ "$1" = inherited ]; then mounts="$mounts --dir $word"; else mounts="$mounts --perms 0700 --tmpfs $word"; fi
    [ "$1" != closed ] || remounts="$remounts --remount-ro $word"
    shift 2
  done
}

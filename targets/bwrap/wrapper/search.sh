# shellcheck shell=dash disable=SC2034,SC2154 # the wrapper's other parts set and use variables too
# Finding what patterns match. A pattern is a literal base and then segments, each a glob for one name or `**`.
#
# The functions that advance a pattern take the path as the pattern names it, then the real path that this leads to,
# and last the segments that are left.

# The patterns that follow form group $1, of the kind $2. $3, if given, is a function that says which paths they except.
#   writable   some mode may write them; searched for first, since it decides which links can be trusted
#   grant      an allow; follows only links that no command can replace
#   permit     the same, but of something that only limits grants, such as a ceiling
#   protect    a deny or an exception; follows every link
#   conceal    the same, and also the links to files directly inside a match, as dotfile managers make them
start_group() {
  group=$1 kind=$2 exception=${3-}
  case $kind in protect | conceal) protecting=true ;; *) protecting=false ;; esac
}

# Marks the matches of the pattern with the base $1.
look_for() {
  local base="$1"
  shift
  followed=//
  arrive "$base" '' "$base" "$@"
}

# Advances along the path $3 from the real directory $2, if the group may follow the links on it.
arrive() {
  local named="$1" each exists
  resolve "$2" "$3"
  exists=$?
  shift 3
  if "$protecting" && [ "$#" = 0 ] && [ "$group" != 0 ] && [ -n "$crossed" ] && ! "${exception:-false}" "$named"; then
    for each in $crossed; do flag "$each" protected; done
  fi
  [ -z "$stopped" ] || close "$real"
  [ "$exists" = 0 ] && { [ "$#" = 0 ] || [ -d "$real/" ]; } || return 0
  case ${crossed:+$kind} in
    writable) [ "$#" != 0 ] || possibly_writable=$possibly_writable$final_links ;;
    permit) ! crossed_replaceable_link || return 0 ;;
    grant)
      if crossed_replaceable_link; then
        node_at "$real"
        flag "$node" unsafe
        eval "unsafe_$node=\$link"
        return 0
      fi
      for each in $crossed; do
        flag "$each" needed
        eval "granted=\$granted\$path_$each//"
      done
      ;;
  esac
  match "$named" "$real" "$@"
}

# A directory that could hide a match of a deny is denied as a whole.
close() {
  "$protecting" || return 0
  node_at "$1"
  flag "$node" closed
}

can_list() {
  { true <"$1/."; } 2>/dev/null
}

# Calls the function $1 for each entry of the real directory $3, with the entry as named, $3, its name, and the rest.
for_each_entry() {
  local action="$1" named="$2" here="$3" entry
  shift 3
  can_list "$here" || return 1
  set +f
  for entry in "$here"/* "$here"/.*; do
    set -f
    entry=${entry##*/}
    case $entry in . | ..) ;; *) "$action" "$named/$entry" "$here" "$entry" "$@" ;; esac
  done
  return 0
}

match() {
  if [ "$#" = 2 ]; then
    mark "$1" "$2"
  elif [ "$3" = '**' ]; then
    search "$@"
  else
    for_each_entry match_entry "$@" || close "$2"
  fi
}

match_entry() {
  # shellcheck disable=SC2254 # a glob
  case $3 in $4) ;; *) return 0 ;; esac
  local named="$1" here="$2" name="$3"
  shift 4
  arrive "$named" "$here" "$name" "$@"
}

# Records a match. An exception has to be tried on each path beneath the match as the pattern names it, so such a
# match gets a numbered mark.
mark() {
  case $kind in
    writable) possibly_writable=$possibly_writable$2// && return 0 ;;
    grant) granted=$granted$2// ;;
  esac
  node_at "$2"
  if [ -z "$exception" ]; then
    eval "groups_$node=\"\$groups_$node $group \""
  else
    marks=$((marks + 1))
    eval "mark_group_$marks=$group mark_exception_$marks=$exception mark_named_$marks=\$1 mark_real_$marks=\$2"
    eval "marks_$node=\$marks_$node\${newline}$marks"
  fi
  if [ "$kind" = conceal ]; then for_each_entry follow_link_to_file "$1" "$2"; fi
}

follow_link_to_file() {
  if [ -L "$2/$3" ] && [ -f "$2/$3" ]; then arrive "$@"; fi
}

# Advances over `**`. A deny is searched for only in and above what is granted, and nothing in /proc or /sys. Where
# `scan` cannot be used, this takes one directory at a time.
search() {
  local named="$1" here="$2" is_granted=true
  case $here/ in /proc/* | /sys/*) return 0 ;; esac
  if "$protecting" && ! within_any "$here" "$granted"; then
    above_any "$here" "$granted" || return 0
    is_granted=false
  fi
  shift 3
  if [ -n "$here" ] && "$is_granted" && scan "$here"; then
    match_scanned "$named" "$here" "$@"
  else
    match "$named" "$here" "$@"
    for_each_entry descend "$named" "$here" '**' "$@"
  fi
}

# Carries `**` into a directory, or through a link to one. Each link is followed once, which ends any cycle.
descend() {
  [ -d "$2/$3" ] || return 0
  if [ -L "$2/$3" ]; then
    case $followed in *"//$#$2/$3//"*) return 0 ;; esac
    followed=$followed$#$2/$3//
  fi
  arrive "$@"
}

# Sets scanned to what the command $@ prints, which is a path on each line with a slash before it, and `//` at the end.
# Fails if the command does, and sets scanned to `failed` if a name holds a newline.
collect() {
  scanned=$("$@" 2>/dev/null; status=$?; echo //; exit "$status")
  set -- "$?"
  case $scanned in *"$newline"[!/]* | *"$newline"/[!/]*) scanned=failed ;; esac
  return "$1"
}

# Sets glob to one that matches only the text $1.
escape() {
  local rest="$1" before
  glob=
  while before=${rest%%[][*?\\]*} && [ "$before" != "$rest" ]; do
    rest=${rest#"$before"}
    glob=$glob$before\\${rest%"${rest#?}"}
    rest=${rest#?}
  done
  glob=$glob$rest
}

# Collects the candidates in the directory $1 again, but leaves those that cannot be listed to be entered as exits.
collect_around_unlisted() {
  local top="$1" entry
  can_list "$top" || return 1
  collect "$find" "/$top" -type d
  shift
  for entry in ${scanned#failed}; do
    if can_list "$entry"; then continue; fi
    escape "$entry"
    set -- "$@" -path "$glob" -prune -print -o
    exits=$exits$newline$entry
  done
  collect find_candidates "/$top" "$@"
}

# Sets scanned to the links beneath the directory $1 and the entries whose names can follow a `**`; and exits to those
# links that lead to a directory elsewhere. Fails if find does, or meets a name with a newline. The result is kept in
# the directory's node.
scan() {
  local top entry
  node_at "$1"
  top=$node
  eval "scanned=\$scan_$top"
  if [ -z "$scanned" ]; then
    exits=''
    collect find_candidates "/$1" || collect_around_unlisted "$1" || scanned=failed
    for entry in ${scanned#failed}; do
      if [ ! -L "$entry" ]; then
        [ -e "$entry" ] || scanned=failed
      elif [ -d "$entry" ] && ! leads_within "$entry" "$1"; then
        exits=$exits$newline$entry
      fi
    done
    eval "scan_$top=\$scanned exits_$top=\$exits"
  fi
  eval "exits=\$exits_$top"
  [ "$scanned" != failed ]
}

# Sets PWD to the real directory that a scanned link leads to.
enter() {
  cd -P "${1#/}" 2>/dev/null || return 1
}

leads_within() {
  enter "$1" && case $PWD/ in "$2"/*) true ;; *) false ;; esac
}

# Advances over `**` and the segment after it, in the directory that has just been scanned.
match_scanned() {
  local named="$1" here="$2" entries="$scanned" links="$exits" entry matched=//
  shift 2
  for entry in $entries; do
    # shellcheck disable=SC2254 # a glob
    case $entry in "/$here"/*$1) entry=${entry#/} ;; *) continue ;; esac
    matched=$matched$entry//
    match_entry "$named${entry#"$here"}" "${entry%/*}" "${entry##*/}" "$@"
  done
  # A link that stays inside finds nothing new, but gives a match another name, which may not be excepted.
  if [ -n "$exception" ] && [ "$matched" != // ]; then
    for entry in $entries; do
      if [ -L "$entry" ] && enter "$entry" && above_any "$PWD" "$matched"; then links=$links$newline$entry; fi
    done
  fi
  for entry in $links; do
    entry=${entry#/}
    descend "$named${entry#"$here"}" "${entry%/*}" "${entry##*/}" '**' "$@"
  done
}

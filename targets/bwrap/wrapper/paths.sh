# shellcheck shell=dash disable=SC2034,SC2154 # the wrapper's other parts set and use variables too
# Paths, the tree of nodes, and symbolic links.
#
# A path is absolute and has no final slash, so the root is empty. A name may hold any byte but a slash, so in a list
# of paths each stands between `//` and `//`. Other lists hold numbers, one on a line.

# Whether the path $1 is at or beneath one of the list $2.
within_any() {
  local path="$1"
  until case $2 in *"//$path//"*) true ;; *) false ;; esac; do
    [ -n "$path" ] || return 1
    path=${path%/*}
  done
}

# Whether the path $1 is above one of the list $2.
above_any() {
  case $2 in *"//$1/"[!/]*) true ;; *) false ;; esac
}

# Whether the path $1 is at or beneath a match of the pattern whose base is $2 and whose segments follow.
covers() {
  case $1/ in "$2"/*) ;; *) return 1 ;; esac
  local rest="${1#"$2"}"
  shift 2
  starts_with_match "$rest" "$@"
}

starts_with_match() {
  local rest="${1#/}" segment="${2-}" name
  [ -n "$segment" ] || return 0
  [ -n "$rest" ] || return 1
  name=${rest%%/*}
  shift 2
  if [ "$segment" = '**' ]; then
    starts_with_match "/$rest" "$@" || starts_with_match "${rest#"$name"}" '**' "$@"
  else
    # shellcheck disable=SC2254 # a glob
    case $name in $segment) starts_with_match "${rest#"$name"}" "$@" ;; *) false ;; esac
  fi
}

# A node is a path at which rights may change, a link, or a directory on the way to one. Node N has:
#   path_N
#   children_N, names_N   the nodes in it, as a list and as `NODE/NAME//` for looking one up
#   groups_N, marks_N     the patterns that match it; see `mark`
#   text_N                what it says, if it is a link
#   flags_N               words that `visit` acts on
#   scan_N, exits_N       see `scan`
new_node() {
  node=$nodes
  nodes=$((nodes + 1))
  eval "path_$node=\$1 children_$node= names_$node= groups_$node= marks_$node= text_$node= flags_$node= scan_$node="
}

# Sets node for the path $1, and makes it if need be.
node_at() {
  local rest="$1" name names parent
  node=0
  while [ -n "$rest" ]; do
    rest=${rest#/}
    name=${rest%%/*}
    rest=${rest#"$name"}
    eval "names=\$names_$node"
    case $names in
      *"/$name//"*)
        names=${names%%"/$name//"*}
        node=${names##*/}
        ;;
      *)
        parent=$node
        new_node "${1%"$rest"}"
        eval "names_$parent=$node/\$name//\$names children_$parent=\$children_$parent\${newline}$node"
        ;;
    esac
  done
}

# Gives node $1 the flag $2.
flag() {
  eval "flags_$1=\"\$flags_$1 $2 \""
}

# Sets node and text for the link $1. BusyBox's find cannot print a link's text, but BusyBox has readlink.
read_link() {
  node_at "$1"
  eval "text=\$text_$node"
  [ -z "$text" ] || return 0
  # The dot keeps a final newline from being dropped.
  text=$({ "$find" "$1" -prune -printf %l 2>/dev/null || readlink -n "$1"; } && echo .) || fail "cannot read the link $1"
  text=${text%.}
  eval "text_$node=\$text"
}

# Follows the path $2 from the real directory $1, and succeeds if it leads to something. Sets real to where it leads,
# crossed to the nodes of the links on the way, and final_links to the paths of those that it ends in. If it stops at
# a directory that cannot be searched, real is that directory and stopped is set. The processes in /proc count as
# missing, since the sandbox has others.
resolve() {
  local rest="$2/" name hops=0
  real=$1 crossed='' final_links='' stopped=''
  while [ -n "$rest" ]; do
    name=${rest%%/*}
    rest=${rest#*/}
    case $name in '' | .) continue ;; ..) real=${real%/*} && continue ;; esac
    case $real/$name in /proc/self | /proc/thread-self | /proc/[0-9]*) return 1 ;; esac
    if [ -L "$real/$name" ]; then
      [ $((hops += 1)) -le 40 ] || return 1
      read_link "$real/$name"
      crossed=$crossed$newline$node
      [ -n "$rest" ] || final_links=$final_links$real/$name//
      case $text in /*) real= ;; esac
      rest=${text%/}/$rest
    elif [ -e "$real/$name" ]; then
      real=$real/$name
    else
      if [ -d "$real/" ] && [ ! -d "$real/." ]; then stopped=yes; else real=$real/$name/$rest; fi
      return 1
    fi
  done
}

# Whether a confined command could have planted one of the links in crossed. Sets link to its path.
crossed_replaceable_link() {
  local each
  for each in $crossed; do
    eval "link=\$path_$each"
    if within_any "$link" "$possibly_writable"; then return 0; fi
  done
  return 1
}

# shellcheck shell=sh
# Choosing the variables to withhold. The policy's part is in `passes`, `exposed` and `holds_credential`.

# Sets dshc_capitals to the name $1 in capitals.
in_capitals() {
  dshc_capitals=$1
  for dshc_pair in aA bB cC dD eE fF gG hH iI jJ kK lL mM nN oO pP qQ rR sS tT uU vV wW xX yY zZ; do
    while case $dshc_capitals in *"${dshc_pair%?}"*) true ;; *) false ;; esac; do
      dshc_capitals=${dshc_capitals%%"${dshc_pair%?}"*}${dshc_pair#?}${dshc_capitals#*"${dshc_pair%?}"}
    done
  done
}

# Whether the variable with the ordinary name $1 may be passed on.
may_pass() {
  case $1 in *[abcdefghijklmnopqrstuvwxyz]*) in_capitals "$1" ;; *) dshc_capitals=$1 ;; esac
  passes "$dshc_capitals" && { exposed "$dshc_capitals" || ! eval "holds_credential \"\$$1\""; }
}

# Sets dshc_withheld to options for env, one word on a line, that remove every variable which may not be passed on.
# env prints values too, whose lines can look like further variables. So the shell confirms each ordinary name, and a
# second listing without those gives the unusual ones, which are never passed on.
# shellcheck disable=SC2086 # words on lines
choose_variables() {
  dshc_ordinary='' dshc_withheld=''
  dshc_lines=$(/usr/bin/env) || fail 'cannot list the environment'
  for dshc_line in $dshc_lines; do
    dshc_name=${dshc_line%%=*}
    case $dshc_name in
      '' | _ | [0123456789]* | *[!ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_]*) continue ;;
    esac
    eval "[ -n \"\${$dshc_name+set}\" ]" || continue
    dshc_ordinary=$dshc_ordinary$IFS-u$IFS$dshc_name
    may_pass "$dshc_name" || dshc_withheld=$dshc_withheld$IFS-u$IFS$dshc_name
  done
  dshc_lines=$(/usr/bin/env $dshc_ordinary /usr/bin/env) || fail 'cannot list the environment'
  for dshc_line in $dshc_lines _=; do
    case $dshc_line in [!=]*=*) dshc_withheld=$dshc_withheld$IFS-u$IFS${dshc_line%%=*} ;; esac
  done
  [ -z "$dshc_lines" ] || [ -z "$(/usr/bin/env $dshc_ordinary $dshc_withheld /usr/bin/env)" ] ||
    fail 'a variable has a name that cannot be removed; start this with env -i'
}

IFS='
'

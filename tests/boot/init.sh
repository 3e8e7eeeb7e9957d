#!/bin/sh
# Process 1 of the machines that kernels.py starts. It prints a line `@NAME=VALUE` for each fact that kernels.py judges.
export PATH=/usr/bin:/bin

# bwrap cannot change its root while that is the initial RAM file system, so everything moves to a tmpfs first.
if [ ! -e /moved ]; then
  mkdir /new
  mount -t tmpfs -o mode=755 tmpfs /new
  for entry in /*; do [ "$entry" = /new ] || cp -a "$entry" /new; done
  touch /new/moved
  exec switch_root /new /init
fi

if [ "$(id -u)" = 0 ]; then
  mkdir -p /proc /sys /dev /tmp /etc /home/user
  mount -t proc proc /proc
  mount -t sysfs sysfs /sys
  mount -t devtmpfs devtmpfs /dev
  chmod 1777 /tmp
  ip link set lo up
  printf 'root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/home/user:/bin/sh\n' >/etc/passwd
  printf 'root:x:0:\nuser:x:1000:\n' >/etc/group
  chown 1000:1000 /home/user
  # The machine has no network but its loopback, on which a server stands for a site.
  ip address add 192.0.2.10/32 dev lo
  echo '192.0.2.10 site.test' >/etc/hosts
  mkdir /www
  echo reached >/www/page
  httpd -h /www -p 8080
  httpd -h /www -p 8081
  su user -c /init
  poweroff -f
fi

fact() { printf '\n@%s=%s\n' "$1" "$2"; }
# The value of a field of JSON that is a plain string.
field() { sed -n "s/.*\"$1\": *\"\\([^\"]*\\)\".*/\\1/p" | head -n 1; }

mkdir "$HOME/.ssh" "$HOME/project"
echo decoy >"$HOME/.ssh/id_rsa"
git config --global user.name Test
git config --global user.email test@example.com
cd "$HOME/project" || exit
git init -q
dshc init

fact user "$(id -u)"
fact abi "$(dshc targets | sed -n 's/.*works here: yes, at ABI \([0-9]*\).*/\1/p')"
dshc verify policy.dsh --timeout 600 --format json >../verify.json
fact verdict "$(field verdict <../verify.json)"
fact verified_on "$(field target <../verify.json)"
dshc run policy.dsh --audit ../audit.log -- sh -c 'git add policy.dsh && git commit -m confined'
fact committed "$(git log --format=%s)"
fact committed_on "$(field target <../audit.log)"
fact planted "$(dshc run -q -- sh -c 'touch .git/commondir || echo denied')"
fact alone "$(dshc run -t landlock -q -- sh -c 'touch new && git add new && git commit -qm alone && git log -1 --format=%s')"
fact secret "$(dshc run policy.dsh -q -- sh -c 'cat ~/.ssh/id_rsa || echo denied')"

# fetch RULE HOST:PORT...: what a client that knows no proxy gets from each.
fetch() {
  { cat policy.dsh && echo "allow connect \"$1\""; } >../network.dsh
  shift
  # shellcheck disable=SC2016 # for the inner shell
  dshc run ../network.dsh -q -- sh -c 'for place; do wget -Y off -qO- "http://$place/page" || echo refused; done' sh "$@" | xargs
}
fact by_host "$(fetch site.test site.test:8080 192.0.2.10:8080)"
fact by_port "$(fetch '*:8080' site.test:8080 192.0.2.10:8080 site.test:8081)"

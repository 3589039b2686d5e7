#!/usr/bin/env bash
# test/podman.sh COMMAND…: runs a command beside a Podman of its own, as root. Its mounts, network and processes are
# private, so its images and containers end with it, and nothing can be pulled.
#
# On the command's PATH, `podman` is that engine. `docker` and `docker compose` talk to it once `podman-serve` has run.
# The image localhost/busybox is there already. PODMAN_PREFIX is where conda-forge's packages are, as in .ci/run.
set -euo pipefail
prefix=${PODMAN_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/seatrial-ci-podman}

if [ "${1:-}" != --inside ]; then
  PODMAN_PREFIX=$prefix exec unshare --mount --net --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi
shift

ip link set lo up
for folder in /run /var/lib /var/cache /var/tmp /dev/shm; do mount -t tmpfs tmpfs "$folder"; done
# crun refuses a mix of both versions of cgroups.
if mountpoint -q /sys/fs/cgroup/unified; then umount /sys/fs/cgroup/unified; fi

own=/run/engine
mkdir -p $own/{bin,.config/containers,.docker/cli-plugins}
cp "$prefix/etc/containers/policy.json" $own/.config/containers/
ln -s "$prefix/bin/docker-compose" $own/.docker/cli-plugins/
cat >$own/containers.conf <<END
[containers]
cgroups = "disabled"
default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=4096:4096"]
[network]
firewall_driver = "none"
network_config_dir = "$own/networks"
[engine]
runtime = "crun"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
pull_policy = "never"
conmon_path = ["$prefix/bin/conmon"]
helper_binaries_dir = ["$prefix/lib/podman", "$prefix/bin"]
compose_providers = ["$prefix/bin/docker-compose"]
compose_warning_logs = false
[engine.runtimes]
crun = ["$prefix/bin/crun"]
END
printf '[storage]\ndriver = "overlay"\ngraphroot = "/var/lib/containers"\nrunroot = "/run/containers"\n' >$own/storage.conf

program() { printf '#!/bin/sh\n%s\n' "$2" >"$own/bin/$1" && chmod +x "$own/bin/$1"; }
program podman "PODMAN_IGNORE_CGROUPSV1_WARNING=1 HOME=$own PATH=\$PATH:$prefix/bin CONTAINERS_CONF=$own/containers.conf \
CONTAINERS_STORAGE_CONF=$own/storage.conf exec $prefix/bin/podman \"\$@\""
# Podman's service has no BuildKit.
program docker "HOME=$own DOCKER_BUILDKIT=0 DOCKER_HOST=unix:///run/podman/podman.sock exec $prefix/bin/docker \"\$@\""
program podman-serve "mkdir -p /run/podman; podman system service --time 0 >/run/podman/log 2>&1 </dev/null &
until [ -S /run/podman/podman.sock ]; do sleep 0.05; done"
# make-image NAME [PATH…]: an image of BusyBox and these files and folders of this machine, with their libraries.
# IMAGE_PATH is one more folder for its PATH.
program make-image "set -e; name=\$1; shift
libraries=\$([ \$# = 0 ] || find -L \"\$@\" -type f \\( -perm -u+x -o -name '*.so' \\) -exec ldd {} + 2>/dev/null | grep '^\\s' | grep -o '/[^ ]*' | sort -u)
tar -ch \$(for path in \"\$@\" \$libraries; do echo -C / \"\${path#/}\"; done) -C $own/base . | podman import -q --change \"ENV PATH=\${IMAGE_PATH:+\$IMAGE_PATH:}/usr/local/bin:/usr/bin:/bin\" - \"\$name\" >/dev/null"
export PATH=$own/bin:$PATH

mkdir -p $own/base/{bin,etc,root,tmp}
chmod 1777 $own/base/tmp
cp /bin/busybox $own/base/bin/
$own/base/bin/busybox --install $own/base/bin
printf 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n' >$own/base/etc/passwd
printf 'root:x:0:\nnogroup:x:65534:\n' >$own/base/etc/group
make-image localhost/busybox

# This shell stays, as the first process, to wait for orphans.
"$@" <&0 &
wait $!

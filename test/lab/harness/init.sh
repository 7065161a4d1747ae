#!/bin/busybox sh
# A guest's first process. Its root is the machine's own, read-only, under a layer in memory that takes writes.
/bin/busybox --install -s /bin
set -e
mount -t proc proc /proc
# The rest of the image's modules load when the kernel asks for them.
echo /bin/modprobe >/proc/sys/kernel/modprobe
modprobe -a virtio_pci virtio_console virtio_net 9pnet_virtio ib_uverbs rdma_ucm rdma_rxe

transport=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o $transport,ro,cache=loose machine /machine
mount -t 9p -o $transport shared /shared
mount -t tmpfs layer /layer
mkdir /layer/upper /layer/work
mount -t overlay -o lowerdir=/machine,upperdir=/layer/upper,workdir=/layer/work root /new
mount -t proc proc /new/proc
mount -t sysfs sys /new/sys
mount -t devtmpfs dev /new/dev
mount -t tmpfs -o mode=755 run /new/run
mkdir /new/dev/shm /new/dev/pts
mount -t tmpfs shm /new/dev/shm
mount -t devpts pts /new/dev/pts
ln -s /proc/self/fd /new/dev/fd
for stream in 0:stdin 1:stdout 2:stderr; do ln -s "fd/${stream%:*}" "/new/dev/${stream#*:}"; done

# Sets shared, checkout, node, user, uid and gid. The kernel's command line sets guest.
. /shared/.settings
for path in "$checkout" "$(dirname "$node")" "$shared"; do
  [ -d "/new$path" ] || { mkdir -p "/new$path" && mount --bind "/machine$path" "/new$path"; }
  # The unprivileged user must reach these too, even under /root.
  while [ "$path" != / ]; do
    chmod a+rx "/new$path" || true
    path=$(dirname "$path")
  done
done
mount --bind /shared "/new$shared"

hostname "$guest"
cd /new/etc
rm -f passwd shadow group hosts resolv.conf
printf '%s\n' root:*:0:0::/root:/bin/bash sshd:*:65533:65533::/run/sshd:/bin/false \
  "$user:*:$uid:$gid::/run/home:/bin/bash" >passwd
printf '%s\n' root:*:0: "$user:*:$gid:" >group
echo "127.0.0.1 localhost $guest" >hosts
mkdir /new/run/sshd /new/run/home
chown "$uid:$gid" /new/run/home
ip link set lo up

ulimit -l unlimited
ulimit -n 65536
# This shell stays as process 1, to reap orphans. When it ends, so does the guest.
chroot /new "$node" "$checkout/test/lab/harness/command-server.mjs"

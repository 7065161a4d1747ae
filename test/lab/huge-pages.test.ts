import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { buildHugePages } from '../native/programs.mjs';
import { labGuest, lacksLab, quote, sharedFolder } from './lab.ts';

describe.skipIf(lacksLab())('buffers', () => {
  test("come from the host's huge pages, or from ordinary ones where a cgroup denies those", async () => {
    const program = join(sharedFolder(), 'huge-pages');
    copyFileSync(await buildHugePages(), program);
    const guest = await labGuest();
    onTestFinished(async () => {
      await guest.run('echo 0 > /proc/sys/vm/nr_hugepages; rmdir /run/groups/pod; umount /run/groups');
    });
    await guest.output(`set -e; echo 2 > /proc/sys/vm/nr_hugepages
      mkdir /run/groups; mount -t cgroup2 none /run/groups; cd /run/groups
      echo +hugetlb > cgroup.subtree_control; mkdir pod`);
    const within = (limit: string) =>
      guest.output(`set -e; cd /run/groups/pod; echo ${limit} > hugetlb.2MB.max
        sh -c 'echo $$ > cgroup.procs && exec "$0"' ${quote(program)}`);
    expect(await within('max')).toMatch(/\s4096 kB/);
    expect(await within('2M')).toMatch(/\s0 kB/);
  });
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { release } from 'node:os';
import { dirname, join } from 'node:path';

const kvm = ['-accel', 'kvm', '-cpu', 'host'];
// An old model, because wide vectors and five levels of page tables are slow to emulate.
const emulation = ['-accel', 'tcg,thread=multi', '-cpu', 'Nehalem'];

const kernelSettings = [
  'console=ttyS0 quiet panic=-1',
  // On a busy machine the kernel's checks of its timers fail, and end in a slow clock or a panic.
  'no_timer_check tsc=reliable nowatchdog',
  // Code that stays at one address is translated once.
  'nokaslr norandmaps',
  'mitigations=off init_on_alloc=0 randomize_kstack_offset=off apparmor=0 audit=0 cryptomgr.notests',
].join(' ');

/** A path as the value of a QEMU option. */
export const optionValue = (path) => path.replaceAll(',', ',,');

/** Starts QEMU on the image's kernel, with no network. The system kills it when this process ends, however it ends. */
export function spawnQemu(image, { args, kernelArgs = '', ...options }) {
  const common = ['-nodefaults', '-display', 'none', '-no-reboot', '-kernel', join(image, 'kernel')];
  const append = ['-append', `${kernelSettings} ${kernelArgs}`];
  return spawn('setpriv', ['--pdeathsig', 'KILL', 'qemu-system-x86_64', ...common, ...append, ...args], options);
}

function mayOpenKvm() {
  try {
    accessSync('/dev/kvm', constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

// Inside another virtual machine KVM may open and then never run a guest. Given no root file system, a
// kernel that does run panics in about a second, which ends QEMU.
async function kernelRunsUnderKvm(image) {
  const args = [...kvm, '-m', '512', '-serial', 'stdio'];
  const qemu = spawnQemu(image, { args, timeout: 5000, killSignal: 'SIGKILL' });
  let printed = '';
  qemu.stdout.on('data', (text) => (printed += text));
  await once(qemu, 'close');
  return printed.includes('Unable to mount root');
}

/** QEMU's arguments for the fastest way that works here. The answer is kept beside the images. */
export async function acceleration(image) {
  if (!mayOpenKvm()) return emulation;
  const answer = join(dirname(image), `acceleration-${release()}`);
  if (!existsSync(answer)) writeFileSync(answer, (await kernelRunsUnderKvm(image)) ? 'kvm' : 'tcg');
  return readFileSync(answer, 'utf8') === 'kvm' ? kvm : emulation;
}

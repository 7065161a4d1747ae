// The checks on single values, shared by flags, imported files and the store. Each throws an 'input' ProblemError.
import { type FabricNumber, fabricNumberRanges } from '../../proto/host-list.ts';
import { inputError } from '../../proto/problem.ts';

const MTUS_BYTES = [256, 512, 1024, 2048, 4096];

export function wholeNumber(text: string, [least, most]: readonly [number, number]): number {
  const value = /^(\d+|0x[\da-f]+)$/i.test(text) ? Number(text) : Number.NaN;
  if (value >= least && value <= most) return value;
  throw inputError(`${JSON.stringify(text)} is not a whole number from ${least} to ${most}.`);
}

export function fabricNumber(name: FabricNumber, text: string): number {
  if (name === 'mtuBytes' && !MTUS_BYTES.includes(Number(text))) {
    throw inputError(`${JSON.stringify(text)} is not an RDMA MTU.`, `Use one of ${MTUS_BYTES.join(', ')}.`);
  }
  return wholeNumber(text, fabricNumberRanges[name]);
}

export function deviceName(text: string): string {
  if (/^\w[\w.-]{0,62}$/.test(text)) return text;
  throw inputError(`${JSON.stringify(text)} is not a device's name.`, 'Use a name such as mlx5_0, or tcp, or all.');
}

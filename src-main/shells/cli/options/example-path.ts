import { existsSync } from 'node:fs';
import { shippedExample } from '../../../storage/paths.ts';

/** `examples/NAME` is the one that ships with the program, from any folder that has no such file of its own. */
export function orExample(path: string): string {
  return [path, ...shippedExample(path)].find(existsSync) ?? path;
}

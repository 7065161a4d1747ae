import { existsSync } from 'node:fs';
import { shippedPath } from '../../../storage/paths.ts';

/** `examples/NAME` is the one that ships with the program, from any folder that has no such file of its own. */
export function orExample(path: string): string {
  const isShipped = /^examples[/\\]/.test(path) && !existsSync(path) && existsSync(shippedPath(path));
  return isShipped ? shippedPath(path) : path;
}

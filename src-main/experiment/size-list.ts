import { readBytes } from '../../src-shared/common/quantities.ts';
import { formatBytes } from '../../src-shared/common/units.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { limits } from './limits.ts';
import { quoted } from './syntax/wording.ts';

const MOST_SIZES = 1000;

function sizesIn(item: string, mostBytes: number): number[] {
  const ends = item.split('..').map(readBytes);
  const [first, last] = [ends[0], ends.at(-1)];
  if (ends.length > 2 || item.includes('...') || first === undefined || last === undefined)
    throw inputError(`${quoted(item.trim())} is not a size such as 64K, or a range such as 1K..8M.`);
  if (first < 1 || Math.max(first, last) > mostBytes)
    throw inputError(`A size must be from 1 B to ${formatBytes(mostBytes)}.`);
  if (last < first) throw inputError(`The range ${quoted(item.trim())} must go from the smaller size to the larger.`);
  const sizes: number[] = [];
  for (let size = first; size < last; size *= 2) sizes.push(size);
  return [...sizes, last];
}

/** Such as `64K`, `1K..8M` or `64,4K..1M`. A range doubles, and always has its end. Each size is given once, in order. */
export function readSizeList(text: string, mostBytes: number = limits.messageBytes): number[] {
  const sizes = [...new Set(text.split(',').flatMap((item) => sizesIn(item, mostBytes)))];
  if (sizes.length > MOST_SIZES) throw inputError(`That is ${sizes.length} sizes, and the limit is ${MOST_SIZES}.`);
  return sizes;
}

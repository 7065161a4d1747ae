import { test } from 'vitest';
import type { Fault } from '../model/faults.ts';
import { expectReproduced } from '../support/reproduction.ts';

test.each<[Fault, string[], number]>([
  [{ kind: 'pcie-link', host: 'gpu03', device: 1, link: [32, 8] }, ['inventory'], 3],
  [{ kind: 'path-mtu', host: 'gpu03', device: 1, bytes: 1024 }, ['reachability'], 1],
  [{ kind: 'damaged-packets', host: 'gpu03', device: 1, perMillion: 100 }, ['bandwidth'], 3],
  [{ kind: 'slow-gpu-path', host: 'gpu03', device: 1, share: 0.5 }, ['gpu'], 3],
  [{ kind: 'corrupts-data', host: 'gpu03', device: 1 }, ['integrity'], 1],
  [{ kind: 'slow-port', host: 'gpu03', device: 1, share: 0.6 }, ['collective'], 3],
  [{ kind: 'uplinks-down', group: 1, rail: 1, count: 3 }, ['fabric'], 3],
])('the command for %o shows it, and passes once it is mended', expectReproduced);

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, scratchFolder } from '../support/cli.ts';

test('what a spec demands of the adapters is untested on tcp, which uses none', async () => {
  const spec = join(scratchFolder(), 'spec.textpb');
  writeFileSync(spec, 'link_rate: 400G');
  const skip = ['--skip', 'bandwidth,latency,integrity,fabric,collective'];
  expect(await cli(['accept', spec, '--local', ...skip], { env: { VERBSLAB_HOME: scratchFolder() } })).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/Inventory: The tcp device uses no adapter.*\nIncomplete\./s),
  });
});

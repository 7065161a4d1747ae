import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { decode } from '../../../src-shared/wire/codec.ts';
import { fromProtoJson } from '../../../src-shared/wire/reflection.ts';
import { cli, projectRoot, scratchFolder } from '../../support/cli.ts';
import { savedRun } from '../../support/experiments.mjs';
import { lacks } from '../../support/tools.ts';

const examples = readdirSync(join(projectRoot, 'examples')).filter((name) => name.endsWith('.textpb'));

describe.skipIf(lacks('protobuf-compiler', 'libprotobuf-dev'))('the examples', () => {
  it.each(examples)('%s runs, and protoc reads its report', async (name) => {
    const folder = scratchFolder();
    const { status, stdout, stderr } = await cli([
      'run',
      join('examples', name),
      '--local',
      '--time',
      '500ms',
      '--out',
      join(folder, 'run'),
    ]);
    expect(status, stderr).toBe(0);
    expect(stdout).toContain('not RDMA');
    const { record, report } = savedRun(folder);
    expect(record.parts.length).toBeGreaterThan(0);
    for (const part of record.parts) expect(part.operations).toBeGreaterThan(0);
    const binary = execFileSync('protoc', ['-Iproto', '--encode=verbsmarks.proto.ResultReport', 'verbsmarks.proto'], {
      cwd: projectRoot,
      input: readFileSync(join(folder, 'run', 'report.textpb')),
    });
    expect(decode('ResultReport', binary)).toEqual(fromProtoJson('ResultReport', report));
  });
});

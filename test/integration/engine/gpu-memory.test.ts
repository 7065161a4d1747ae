// GPU memory on stand-ins whose pages fault when the CPU touches them, and on a real GPU where there is one.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { buildGpuMemory } from '../../native/programs.mjs';
import { cli, scratchFolder } from '../../support/cli.ts';
import { oneFlow, pingPong } from '../../support/experiments.mjs';
import { standInGpus } from '../../support/gpus/stand-in-gpus.mjs';
import { passingRun, runLocal } from '../../support/local-run.ts';
import { ALL_OPS, counted, flows } from './fields/shows.ts';

const validated = { validateOpBuffers: true };
const [cuda, rocm] = [{ kind: 'MEMORY_CUDA' }, { kind: 'MEMORY_ROCM' }];
const gpusOf = (run) => run.record.followers.map(({ setUp }) => setUp.gpu);
const everyLoop = [
  counted(60, { ...flows(2, { bidirectional: true }), ops: ALL_OPS, sizeBytes: 5001, ...validated }),
  counted(20, { ...oneFlow, ops: ['READ', 'SEND_RECEIVE'], sizeBytes: 8, ...validated }),
  counted(10, { ...pingPong(), ops: ['WRITE_IMMEDIATE'], outstanding: 0, ...validated }),
  counted(10, { ...oneFlow, ops: ['SEND_RECEIVE'], connectionType: 'CONNECTION_TYPE_UD', ...validated }),
];

describe('on the stand-in GPUs', () => {
  test.each([
    ['dma-buf', {}],
    ['peer-memory', { STAND_IN_PEER_MEMORY: '1', STAND_IN_ADAPTER_LACKS_DMA_BUF: '1' }],
  ])('every loop validates between CUDA and ROCm, registered by %s', async (registration, onGpus) => {
    const memory = { ...cuda, followers: [{ followerId: 1, ...rocm }], gpu: '9a:00.0' };
    const run = await passingRun({ memory, patterns: everyLoop }, { onGpus });
    const gpu = { address: '0000:9a:00.0', name: 'Stand-in GPU', registration };
    expect(gpusOf(run)).toMatchObject([
      { ...gpu, kind: 'cuda' },
      { ...gpu, kind: 'rocm' },
    ]);
    expect(run.record.patterns.map(({ totals }) => totals.validatedOperations)).toEqual([120, 20, 20, 10]);
    expect(run.stdout).toContain(`local-0: Stand-in GPU (cuda), by ${registration}`);
  });

  test("atomics are validated, and their final values read, in a GPU's memory", async () => {
    const atomics = { ...flows(2, { bidirectional: true }), ops: ['FETCH_ADD', 'COMPARE_SWAP'], sizeBytes: 8 };
    const patterns = [counted(300, { ...atomics, threads: 2 }), counted(30, { ...atomics, ...validated })];
    const run = await passingRun({ memory: cuda, patterns }, { onGpus: {} });
    expect(run.record.patterns).toMatchObject([
      { atomics: { completed: 600, applied: 600 } },
      { atomics: { completed: 60, applied: 60 }, totals: { validatedOperations: 60 } },
    ]);
    expect(run.stdout).toMatch(/Final values +agree with 600 atomics/);
  });

  test('validation finds the compare-and-swap after one that had a wrong operand', async () => {
    const patterns = [counted(20, { ...oneFlow, ops: ['COMPARE_SWAP'], sizeBytes: 8, ...validated })];
    const run = await runLocal({ memory: cuda, patterns }, { onGpus: {}, faults: { 0: { corruptOperation: 7 } } });
    expect(run.record.problems[0]).toMatchObject({
      code: 'data-corrupted',
      message: expect.stringMatching(/CMP_SWAP number 8 .* should have been fetched/),
    });
  });

  test('a byte that is spoilt on its way into a GPU fails the run', async () => {
    const patterns = [counted(9, { ...oneFlow, ops: ['SEND_RECEIVE'], ...validated })];
    const run = await runLocal(
      { memory: { targetKind: cuda.kind }, patterns },
      { onGpus: { STAND_IN_CORRUPT_POST: '5' } },
    );
    expect(run.record.problems[0]).toMatchObject({
      code: 'data-corrupted',
      message: expect.stringContaining('number 5'),
    });
  });

  test('bw and lat take it by their flags', async () => {
    const env = await standInGpus(scratchFolder());
    const flags = ['--memory', 'rocm', '--target-memory', 'cuda', '--gpu', '1', '--registration', 'dma-buf'];
    const { status, stdout, stderr } = await cli(['lat', '-n', '5', ...flags, '--local', '-d', 'gdr0', '--json'], {
      env,
    });
    expect(status, stderr).toBe(0);
    expect(gpusOf({ record: JSON.parse(stdout) })).toMatchObject([
      { kind: 'rocm', address: '0000:9a:00.0' },
      { kind: 'cuda' },
    ]);
    const refused = await cli(['lat', '--op', 'write', '-I', '8', '--memory', 'cuda', '--local']);
    expect(refused.stderr.replace(/\s+/g, ' ')).toMatch(/Use --op write-imm or --op send.*Leave out -I,/);
  });

  test.each([
    [0, /cuda memory/, {}],
    [1, /arrived corrupted/, { STAND_IN_CORRUPT_POST: '1' }],
  ])('a validated collective ends with status %i: %s', async (wanted, words, more) => {
    const env = { ...(await standInGpus(scratchFolder())), ...more };
    const flags = '-s 96K --chunk 8K -n 3 --validate --memory cuda --local --followers 3 --device gdr0'.split(' ');
    const { status, stdout, stderr } = await cli(['collective', 'all-reduce', ...flags], { env });
    expect([status, stdout + stderr]).toEqual([wanted, expect.stringMatching(words)]);
  });

  const plain = [counted(50, { ...oneFlow, outstanding: 1, ...validated })];
  test.each([
    ['gpu-copy-failed', /could not copy a payload/, rocm, { STAND_IN_FAILING_COPY: '20' }],
    [
      'gpu-not-registered',
      /no peer-memory module is loaded.*exports no dma-buf/,
      cuda,
      { STAND_IN_GPU_LACKS_DMA_BUF: '1' },
    ],
    ['no-gpu', /has no AMD GPU/, rocm, { STAND_IN_NO_GPU: '1' }],
    ['no-gpu-library', /cannot use CUDA: absent.so/, cuda, { VERBSLAB_LIBCUDA: 'absent.so' }],
    ['gpu-memory-on-tcp', /the tcp device, which has no GPU memory/, cuda, undefined],
  ])('%s is told as the cause', async (code, message, memory, onGpus) => {
    const run = await runLocal({ memory, patterns: plain }, { onGpus });
    expect([run.status, run.record.problems[0]]).toMatchObject([1, { code, message: expect.stringMatching(message) }]);
  });
});

async function tryMemory(args: string[], env = {}) {
  return spawnSync(await buildGpuMemory(), args, {
    encoding: 'utf8',
    env: { ...process.env, ...env },
    timeout: 300_000,
  });
}

describe.each([
  ['cuda', cuda, '/dev/nvidiactl'],
  ['rocm', rocm, '/dev/kfd'],
])('%s', (kind, memory, deviceFile) => {
  const expectSound = ({ stdout, stderr }) => {
    expect(stdout, stderr).not.toBe('');
    for (const line of stdout.trim().split('\n')) expect(line).toContain('zeroed=1 kept=1');
  };

  test('stand-in memory keeps what is copied in, is freed, and faults when touched', async () => {
    const env = await standInGpus(scratchFolder());
    const tried = await tryMemory([kind], env);
    expectSound(tried);
    expect([tried.stdout.match(/dma-buf: exported/g), tried.stderr.match(/freed/g)]).toMatchObject([
      { length: 2 },
      { length: 2 },
    ]);
    expect((await tryMemory([kind, 'touch'], env)).signal).toBe('SIGSEGV');
  });

  const hasGpu = existsSync(deviceFile);
  test.skipIf(!hasGpu)("a real GPU's memory keeps what is copied in", async () => expectSound(await tryMemory([kind])));

  // It is named, since no test may send traffic through an adapter that it was not given.
  const device = process.env.VERBSLAB_TEST_DEVICE;
  test.skipIf(!hasGpu || !device)('every loop validates on a real GPU, through VERBSLAB_TEST_DEVICE', async () => {
    const run = await passingRun({ memory, patterns: everyLoop.slice(0, 3) }, { args: ['--device', device] });
    expect(gpusOf(run)).toMatchObject([{ kind }, { kind }]);
    expect(run.record.patterns.map(({ totals }) => totals.validatedOperations)).toEqual([120, 20, 20]);
  });
});

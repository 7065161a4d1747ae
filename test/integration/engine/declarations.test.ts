// We declare the libraries that the addon loads at run time ourselves. Here the real headers, where installed, check that.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compiler } from '../../../scripts/lib/native.mjs';
import { projectRoot } from '../../support/cli.ts';

function folderWith(header: string, parent = '/usr', name = /^local$/) {
  const kits = (existsSync(parent) ? readdirSync(parent) : []).filter((one) => name.test(one));
  return [...kits.map((one) => join(parent, one, 'include')), '/usr/include'].find((one) =>
    existsSync(join(one, header)),
  );
}

/** It must compile, and must not once `right` is made `wrong` in our header. */
function expectAgreement(source: string, header: string, flags: string[], [right, wrong]: string[]) {
  const tests = join(projectRoot, 'test/native');
  const ours = readFileSync(join(projectRoot, 'native', header), 'utf8');
  const compile = (declarations: string) =>
    spawnSync(compiler, ['-std=c++17', '-fsyntax-only', '-I', tests, ...flags, '-x', 'c++', '-'], {
      input: readFileSync(join(tests, source), 'utf8').replace(`#include "${header}"`, () => declarations),
      encoding: 'utf8',
    });
  const { status, stderr } = compile(ours);
  expect(status, stderr).toBe(0);
  expect(compile(ours.replace(right, wrong)).stderr).toMatch(/static.assert/);
}

const cuda = folderWith('cuda.h', '/usr/local', /^cuda/);
test.skipIf(!cuda)('CUDA', () =>
  expectAgreement(
    'gpu_declarations.cc',
    'memory/cuda_api.h',
    ['-I', cuda, '-DWITH_CUDA'],
    ['const void*, size_t', 'const void*, unsigned'],
  ),
);

const hip = folderWith('hip/hip_runtime_api.h', '/opt', /^rocm/);
test.skipIf(!hip)('HIP', () => {
  const hsa = join(hip, 'hsa/hsa_ext_amd.h');
  const exports = existsSync(hsa) && readFileSync(hsa, 'utf8').includes('hsa_amd_portable_export_dmabuf');
  const flags = ['-I', hip, ...(exports ? ['-DWITH_DMA_BUF'] : [])];
  expectAgreement('gpu_declarations.cc', 'memory/hip_api.h', flags, ['void**, size_t', 'void**, int']);
});

test.skipIf(!folderWith('rdma/rdma_cma.h'))('librdmacm', () =>
  expectAgreement('cm_declarations.cc', 'verbs/rdma_cm_api.h', [], ['int event, status', 'int status, event']),
);
